"""The frozen image backbone of the light models."""
