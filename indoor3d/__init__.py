"""Finds furniture in depth images, point clouds and pictures.

detector = indoor3d.load("tr3d-lite")
for frame in indoor3d.read("my.bag"):
    boxes = detector.detect(frame)
"""

from indoor3d.api import load, read
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Cloud, ColourImage, DepthImage, Frame
from indoor3d_core.geometry.transforms import levelling

__all__ = ["Boxes", "Camera", "Cloud", "ColourImage", "DepthImage", "Frame", "InputError", "levelling", "load", "read"]
