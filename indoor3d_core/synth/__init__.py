"""Renders labelled rooms: the training data of every shipped model. See `docs/rendering.md`."""
