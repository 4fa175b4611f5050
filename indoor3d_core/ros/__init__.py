"""The base node and what it publishes."""
