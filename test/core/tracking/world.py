"""A floor with solid boxes on it, and a detector that finds what it is told to."""

from dataclasses import replace

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Cloud, ColourImage, DepthImage, Frame
from indoor3d_core.geometry.points import frame_points
from indoor3d_core.geometry.transforms import invert, levelling, rigid, transform_points
from indoor3d_core.models.detector import Detector
from indoor3d_core.settings import Settings
from indoor3d_core.tracking.tracker import Tracker

CAMERA = Camera(96, 72, 70.0, 70.0, 47.5, 35.5)
NOTHING = Boxes.empty()


def box(x=0.0, y=3.0, name="chair", score=0.9, size=(0.5, 0.6, 0.9), yaw=0.0):
    return Boxes.from_upright([x, y, size[2] / 2, *size, yaw], [name], [score])


def both(*boxes):
    return Boxes.joined(boxes)


def depth_of(solids, odom_from_optical):
    eye, rays = odom_from_optical[:3, 3], CAMERA.rays() @ odom_from_optical[:3, :3].T
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = np.where(rays[..., 2] < 0, -eye[2] / rays[..., 2], np.inf).clip(max=30)
        for center, size, rotation in zip(solids.center, solids.size, solids.rotation, strict=True):
            planes = (np.array([-size, size])[:, None, None] / 2 - (eye - center) @ rotation) / (rays @ rotation)
            entry, leave = planes.min(0).max(-1), planes.max(0).min(-1)
            depth = np.where((entry > 0) & (entry < leave), np.minimum(depth, entry), depth)
    return DepthImage(depth.astype(np.float32), CAMERA)


class Told(Detector):
    def __init__(self, uses_depth, settings):
        super().__init__({"chair": 0.4, "table": 0.4, "desk": 0.4}, settings)
        self.uses_depth, self.found = uses_depth, NOTHING

    def find(self, frame):
        return self.found

    def warm_up(self):
        pass


class Robot:
    """Takes frames at 10 Hz with a `sensor`: depth, cloud, scan (a cloud in odom) or picture."""

    def __init__(self, sensor="depth", **settings):
        self.sensor, self.stamp_ns = sensor, 10**18
        self.detector = Told(sensor != "picture", Settings(**settings))
        self.tracker = Tracker(self.detector)

    def frame(self, solids, at=(0, 0), towards=(0, 3)):
        eye = np.array([*at, 1.3])
        forward = np.array([*towards, 0.45]) - eye
        forward /= np.linalg.norm(forward)
        right = levelling((0, 0, 1), forward)[0, :3]
        pose = rigid(np.stack([right, np.cross(forward, right), forward], 1), eye)
        self.stamp_ns += 10**8
        frame = Frame(depth=depth_of(solids, pose), frame_id="camera", stamp_ns=self.stamp_ns, poses={"odom": pose})
        if self.sensor == "picture":
            return replace(frame, depth=None, colour=ColourImage(np.zeros((72, 96, 3), np.uint8), CAMERA))
        points = frame_points(frame, rigid(), np.inf)[0]
        if self.sensor == "scan":
            cloud = Cloud(transform_points(pose, points))
            return Frame(cloud=cloud, has_sensor=False, frame_id="odom", stamp_ns=self.stamp_ns)
        return replace(frame, depth=None, cloud=Cloud(points)) if self.sensor == "cloud" else frame

    def look(self, solids, found=None, frames=1, **view):
        """Return the last frame's tracked boxes in odom. Unless `found` is given, the detector finds the solids."""
        for _ in range(frames):
            frame = self.frame(solids, **view)
            pose = frame.pose_in("odom")
            self.detector.found = (solids if found is None else found).transformed(invert(pose))
            boxes = self.tracker.detect(frame)
        return boxes.transformed(pose)

    @property
    def ids(self):
        return self.tracker.objects().ids
