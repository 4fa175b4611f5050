"""Rendered rooms with labels."""
