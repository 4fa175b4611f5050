"""The detector interface, model files and the catalogue of named models."""
