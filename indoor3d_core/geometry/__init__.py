"""Cameras, frames, boxes and the transforms between them. Metres and radians, right-handed."""
