"""A frame as the network's input: voxels, their features, and the image they project into."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.points import frame_points, one_per_direction, point_colours
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.vision.feature_map import FeatureMap
from tr3d_ros.config import Tr3dConfig
from tr3d_ros.sparse.grid import Maps
from tr3d_ros.sparse.keys import REACH, unpack

FEATURE_CHANNELS = {"colour": 3, "geometry": 6}
FLOOR_SHARE, FLOOR_THICKNESS = 0.01, 0.08
"""The floor is the lowest slab of this many metres that holds this share of the voxels."""
FURNITURE_HEIGHT = 0.8
USUAL_SENSOR_HEIGHT = 1.3
"""Metres above the floor. They centre the height features; the second also stands in for a scan's sensor."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Scene coordinates are metres with z up."""

    keys: Tensor
    features: Tensor
    centroids: Tensor
    """(N, 3) mean point of each voxel."""
    image: FeatureMap | None = None
    optical_from_scene: Array | None = None


def make_scene(
    frame: Frame,
    scene_from_frame: Array,
    config: Tr3dConfig,
    maps: Maps,
    device: torch.device,
    image: FeatureMap | None = None,
    max_range: float | None = None,
) -> Scene | None:
    """Voxelise a frame, or return None if it has no valid point. The transform may scale and mirror."""
    points, rows = frame_points(frame, scene_from_frame, max_range)
    if config.ray_spacing and frame.has_sensor:
        kept = one_per_direction(points, scene_from_frame[:3, 3].copy(), config.ray_spacing)
        points, rows = points.take(kept, axis=0), rows[kept]
    if not len(points):
        return None
    if config.max_points and len(points) > config.max_points:
        kept = np.arange(config.max_points) * len(points) // config.max_points
        points, rows = points.take(kept, axis=0), rows[kept]
    if (extent := max(points.max(), -points.min())) >= REACH * config.voxel_size:
        raise InputError(
            f"The points reach {extent:.0f} m, but this model's voxels span {REACH * config.voxel_size:.0f} m. "
            "Check that the unit is the metre, and crop the cloud or set max_range."
        )
    keys, first, centroids = maps.voxelise(torch.from_numpy(points).to(device), config.voxel_size)
    if config.point_features == "geometry":
        features = _geometry(keys, centroids, config.voxel_size, scene_from_frame[2, 3] if frame.has_sensor else None)
    else:
        chosen = first.cpu().numpy()
        rgb = point_colours(frame, scene_from_frame, points.take(chosen, axis=0), rows[chosen])
        if rgb is None:
            raise InputError("This model needs coloured points, but the input has no colour. tr3d-lite needs none.")
        features = torch.from_numpy(rgb).to(device) / 255
    if image is None or frame.colour is None:
        return Scene(keys, features, centroids)
    return Scene(keys, features, centroids, image, frame.colour.optical_from_frame @ np.linalg.inv(scene_from_frame))


def floor_height(z: Tensor) -> Tensor:
    """Return the lowest height at which voxels are plentiful. Stray points and reflections below it are sparse."""
    z, plenty = z.sort().values, int(FLOOR_SHARE * len(z))
    is_plentiful = z[plenty:] - z[: len(z) - plenty] <= FLOOR_THICKNESS
    return z[is_plentiful.int().argmax() + plenty]


def _geometry(keys: Tensor, centroids: Tensor, voxel_size: float, sensor_z: float | None) -> Tensor:
    """Return per voxel: 1, the centroid's offset in it, and its height above the floor and above the sensor."""
    z = centroids[:, 2:]
    floor = floor_height(z[:, 0])
    floor_by_sensor = floor if sensor_z is None else sensor_z - USUAL_SENSOR_HEIGHT
    offset = 2 * (centroids / voxel_size - unpack(keys)) - 1
    return torch.cat(
        [torch.ones_like(z), offset, z - floor - FURNITURE_HEIGHT, z - floor_by_sensor - FURNITURE_HEIGHT], 1
    )
