"""Frame folders: `depth.png`, `color.jpg` and `frame.json`, as docs/formats.md describes them."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage, DepthImage, Frame
from indoor3d_core.geometry.transforms import Array, invert, levelling, rigid, rotation_about_z
from indoor3d_core.io.output import staged
from indoor3d_core.limits import MOST_TEXT_BYTES, read_within
from indoor3d_core.sensors.calibration import same_shape
from indoor3d_core.sensors.images import metres_from, millimetres_from, rgb_from_file, uint16_from_file
from indoor3d_core.sensors.picture_size import PNG_HEADER, picture_size

VERSION = 1
FRAME_ID = "camera_color_optical_frame"
DESCRIPTION, DEPTH, COLOUR = "frame.json", "depth.png", "color.jpg"
_GRAVITY = "R_gravity_from_optical"
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


def find_frame_folders(path: str | Path) -> list[Path]:
    """Return `path` if it is a frame folder, else the frame folders directly inside it, sorted by name."""
    path = Path(path)
    if (path / DESCRIPTION).is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Give a frame folder, or a folder of them.")
    # One that has lost its description is listed too, so that reading it fails instead of changing a score.
    folders = [
        child
        for child in sorted(path.iterdir())
        if not child.name.startswith((".", "lost+found"))
        and any((child / name).is_file() for name in (DESCRIPTION, DEPTH, COLOUR))
    ]
    if not folders:
        raise InputError(f"Neither {path} nor a folder in it has a {DESCRIPTION}. Give a folder of frame folders.")
    return folders


def read_frame_folder(path: str | Path, colour: bool = True, depth: bool = True) -> Frame:
    """Read one frame. With `colour` or `depth` false, that image is read only if the other is missing.

    With both false, colour is read. A frame without depth is in the colour image's optical frame.
    """
    path = Path(path)
    try:
        return _read(path, json.loads(read_within(path / DESCRIPTION, MOST_TEXT_BYTES)), colour, depth)
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. A frame folder has {DESCRIPTION}, and {DEPTH} or "
            f"{COLOUR} or both."
        ) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path / DESCRIPTION} lacks the key {error}. See docs/formats.md.") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path / DESCRIPTION} is malformed: {error}. See docs/formats.md.") from error


def write_frame_folder(frame: Frame, path: str | Path) -> None:
    """Write a new folder, whole or not at all. Depth is rounded to millimetres."""
    description = _describe(frame)
    with staged(Path(path)) as folder:
        folder.mkdir()
        (folder / DESCRIPTION).write_text(json.dumps(description) + "\n", encoding="utf-8")
        if frame.depth is not None:
            (folder / DEPTH).write_bytes(cv2.imencode(".png", millimetres_from(frame.depth.metres))[1].tobytes())
        if frame.colour is not None:
            bgr = cv2.cvtColor(frame.colour.rgb, cv2.COLOR_RGB2BGR)
            (folder / COLOUR).write_bytes(cv2.imencode(".jpg", bgr, _JPEG)[1].tobytes())


def write_frame_folders(frames: Iterable[Frame], path: Path) -> int:
    """Write a new folder of frame folders, whole or not at all, and return their number."""
    count = 0
    with staged(path) as folder:
        for count, frame in enumerate(frames, 1):
            write_frame_folder(frame, folder / (frame.name or f"{count - 1:06d}"))
    return count


def _read(path: Path, description: dict[str, Any], with_colour: bool, with_depth: bool) -> Frame:
    if (version := description.get("version", VERSION)) != VERSION:
        raise InputError(f"The format version is {version!r}, but this indoor3d reads {VERSION}. Update indoor3d.")
    depth = colour = None
    has_depth, has_colour = (path / DEPTH).exists(), (path / COLOUR).exists()
    if (with_depth and has_depth) or not has_colour:
        metres = metres_from(uint16_from_file(read_within(path / DEPTH), DEPTH))
        depth = DepthImage(metres, _read_camera(description, metres.shape))
    if depth is None or (with_colour and has_colour):
        rgb = rgb_from_file(read_within(path / COLOUR), COLOUR)
        shape = depth.metres.shape if depth else _png_shape(path / DEPTH) if has_depth else rgb.shape
        colour = _read_colour(description, rgb, shape)
    poses = {} if description.get("pose") is None else {"odom": _read_transform(description, "pose")}
    rotation = poses["odom"][:3, :3] if poses else None
    if description.get(_GRAVITY) is not None:
        rotation = _checked_rotation(_numbers(description, _GRAVITY, 3, 3), _GRAVITY)
    level = None if rotation is None else levelling(rotation[2])
    stamp_ns = description.get("stamp_ns")
    if stamp_ns is not None and not (isinstance(stamp_ns, int) and stamp_ns >= 0):
        raise ValueError(f"stamp_ns is {stamp_ns!r}, but must be a whole number of nanoseconds")
    frame = Frame(
        depth=depth,
        colour=colour,
        level_from_frame=level,
        frame_id=FRAME_ID,
        stamp_ns=stamp_ns,
        name=Path(os.path.abspath(path)).name,  # noqa: PTH100 (resolve would rename a linked folder)
        poses=poses,
        labels=_read_labels(description, rotation, level),
    )
    return _seen_from(colour, frame) if colour and depth is None else frame


def _png_shape(path: Path) -> tuple[int, int]:
    """Return the rows and columns of a PNG, from its header alone."""
    with path.open("rb") as file:
        size = picture_size(file.read(PNG_HEADER))
    if size is None or not all(size):
        raise InputError(f"{path.name} is no PNG, but its size is the one that K describes. Copy it again.")
    return size[1], size[0]


def _seen_from(colour: ColourImage, frame: Frame) -> Frame:
    """Return a frame without depth in the optical frame of its colour image."""
    optical_from_frame, level = colour.optical_from_frame, frame.level_from_frame
    if np.array_equal(optical_from_frame, rigid()):
        return frame
    return replace(
        frame,
        colour=ColourImage(colour.rgb, colour.camera),
        level_from_frame=None if level is None else levelling(optical_from_frame[:3, :3] @ level[2, :3]),
        poses={name: pose @ invert(optical_from_frame) for name, pose in frame.poses.items()},
        labels=None if frame.labels is None else frame.labels.transformed(optical_from_frame),
    )


def _numbers(entry: dict[str, Any], key: str, *shape: int) -> Array:
    values = np.array(entry[key], float)
    if values.size != np.prod(shape) or not np.isfinite(values).all():
        raise ValueError(f"{key} is {entry[key]}, but must be {'x'.join(map(str, shape))} finite numbers")
    return values.reshape(shape)


def _checked_rotation(rotation: Array, key: str) -> Array:
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.02 or np.linalg.det(rotation) < 0:
        raise ValueError(f"{key} holds {rotation.tolist()}, which is not a rotation")
    return rotation


def _read_transform(entry: dict[str, Any], key: str) -> Array:
    transform = _numbers(entry, key, 4, 4)
    if not np.allclose(transform[3], (0, 0, 0, 1)):
        raise ValueError(f"the last row of {key} is {transform[3].tolist()}, but must be [0, 0, 0, 1]")
    _checked_rotation(transform[:3, :3], key)
    return transform


def _read_camera(entry: dict[str, Any], shape: tuple[int, ...]) -> Camera:
    matrix = _numbers(entry, "K", 3, 3)
    if matrix[2, 0] or matrix[2, 1]:
        raise ValueError(f"K is {matrix.tolist()}, but must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    camera = Camera.from_matrix(matrix, shape[1], shape[0])
    if not entry.get("distortion"):
        return camera
    distortion, fisheye = tuple(map(float, entry["distortion"])), bool(entry.get("fisheye"))
    if len(distortion) not in ((4,) if fisheye else (4, 5, 8, 12, 14)):
        raise ValueError(f"distortion has {len(distortion)} numbers, but OpenCV's have 4 (fisheye), 5, 8, 12 or 14")
    return replace(camera, distortion=distortion, fisheye=fisheye)


def _read_colour(description: dict[str, Any], rgb: Array, shape: tuple[int, ...]) -> ColourImage:
    """`shape` is that of the image which K describes: the depth image, if the folder has one."""
    if (own := description.get("color_camera")) is not None:
        return ColourImage(rgb, _read_camera(own, rgb.shape), _read_transform(own, "color_from_depth"))
    camera, (height, width) = _read_camera(description, shape), rgb.shape[:2]
    if not same_shape(camera, width, height):
        raise InputError(
            f"{COLOUR} is {width}x{height} and {DEPTH} is {camera.width}x{camera.height}, so they cannot "
            f"be one view at two scales. Register them, or describe color_camera in {DESCRIPTION}."
        )
    return ColourImage(rgb, camera if (height, width) == shape[:2] else camera.resized(width, height))


def _read_labels(description: dict[str, Any], gravity_from_optical: Array | None, level: Array | None) -> Boxes | None:
    if (entries := description.get("boxes")) is None:
        return None
    if entries == []:
        return Boxes.empty()
    if gravity_from_optical is None or level is None or description.get(_GRAVITY) is None:
        raise ValueError(f"boxes are given in the gravity frame, so {_GRAVITY} is needed with them")
    rows = np.array([(*box["center"], *box["size"], box["yaw"]) for box in entries if len(box["center"]) == 3], float)
    classes = [box["class"] for box in entries]
    well_formed = rows.shape == (len(entries), 7) and np.isfinite(rows).all() and (rows[:, 3:6] >= 0).all()
    if not (well_formed and all(isinstance(name, str) for name in classes)):
        raise ValueError("each box needs a class name, three numbers for center, three lengths for size, and a yaw")
    boxes = Boxes.from_upright(rows, classes)
    for index, box in enumerate(entries):
        if "rotation" in box:
            boxes.rotation[index] = _checked_rotation(_numbers(box, "rotation", 3, 3), "a box's rotation")
    # The file's matrix is rounded and may face any way. An exact turn about z keeps boxes upright once levelled.
    x, y, _ = gravity_from_optical @ level[0, :3]
    return boxes.transformed(invert(rigid(rotation_about_z(np.arctan2(y, x))) @ level))


def _describe(frame: Frame) -> dict[str, Any]:
    picture = frame.depth or frame.colour
    if picture is None or (frame.cloud is not None and frame.depth is None):
        raise InputError(
            "A frame folder holds a depth image, but this input has a point cloud instead. "
            "Use a recording with the camera's depth image."
        )
    description = {"version": VERSION, **_describe_camera(picture.camera)}
    if frame.depth is not None and frame.colour is not None and not _is_registered(frame.colour, frame.depth.camera):
        extrinsics = {"color_from_depth": frame.colour.optical_from_frame.tolist()}
        description["color_camera"] = _describe_camera(frame.colour.camera) | extrinsics
    if frame.level_from_frame is not None:
        description[_GRAVITY] = frame.level_from_frame[:3, :3].tolist()
    if "odom" in frame.poses:
        description["pose"] = frame.poses["odom"].tolist()
    if frame.stamp_ns is not None:
        description["stamp_ns"] = int(frame.stamp_ns)
    if frame.labels is not None:
        description["boxes"] = describe_labels(frame.labels, frame.level_from_frame)
    return description


def _describe_camera(camera: Camera) -> dict[str, Any]:
    lens = {"distortion": list(camera.distortion), "fisheye": camera.fisheye} if camera.distortion else {}
    return {"K": camera.matrix.tolist(), **lens}


def _is_registered(colour: ColourImage, depth_camera: Camera) -> bool:
    own = colour.camera
    scaled = depth_camera.resized(own.width, own.height)
    return (
        same_shape(depth_camera, own.width, own.height)
        and (own.distortion, own.fisheye) == (scaled.distortion, scaled.fisheye)
        and np.allclose(own.matrix, scaled.matrix, rtol=0, atol=1e-6)
        and np.allclose(colour.optical_from_frame, np.eye(4), rtol=0, atol=1e-9)
    )


def describe_labels(labels: Boxes, level: Array | None) -> list[dict[str, Any]]:
    """Return the `boxes` of a description whose gravity frame is that of `level`."""
    if not len(labels):
        return []
    if level is None:
        raise InputError("The frame has labels but no gravity, and a frame folder's boxes are in the gravity frame.")
    boxes = labels.transformed(rigid(level[:3, :3]))
    entries = []
    for name, row, rotation in zip(boxes.classes, boxes.upright().tolist(), boxes.rotation, strict=True):
        tilted = {"rotation": rotation.tolist()} if rotation[2, 2] < 1 - 1e-9 else {}
        entries.append({"class": name, "center": row[:3], "size": row[3:6], "yaw": row[6], **tilted})
    return entries
