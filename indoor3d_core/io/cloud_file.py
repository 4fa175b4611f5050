"""PCD, PLY and raw `.bin` point clouds."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array, rigid
from indoor3d_core.limits import LimitError, check_bytes, check_points
from indoor3d_core.sensors.clouds import cloud_from_columns

SUFFIXES = (".pcd", ".ply", ".bin")
_BIN_FIELDS = ("x", "y", "z", "r", "g", "b")
_LONGEST_HEADER = 2**16
_MOST_COLUMNS = 2**12
"""Of a PCD. PCL's longest descriptor has 1,980."""


def read_cloud_file(path: str | Path) -> Frame:
    """Read a cloud as z-up, in the frame `map`."""
    path = Path(path)
    kind = path.suffix.lower()
    read = {".pcd": _read_pcd, ".ply": _read_ply, ".bin": _read_bin}[kind]
    try:
        if not path.stat().st_size:
            raise ValueError("it is empty")
        check_bytes(str(path), path.stat().st_size)
        table = read(path)
    except (ImportError, LimitError):
        raise
    except Exception as error:  # the libraries let through whatever NumPy, struct or pydantic raise on damage
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{path} is not a readable {kind} cloud: {cause}. Export it again.") from error
    try:
        cloud = cloud_from_columns({name: table[name] for name in table.dtype.names or ()})
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Frame(cloud=cloud, level_from_frame=rigid(), has_sensor=False, frame_id="map", name=path.stem)


def _header(path: Path, last_line: bytes) -> tuple[str, bytes]:
    """Return a file's text up to the line that matches a pattern, and the first bytes after it."""
    with path.open("rb") as file:
        start = file.read(_LONGEST_HEADER)
    if not (end := re.search(rb"(?m)^\s?" + last_line, start)):
        raise ValueError("it does not begin with a whole header")
    return start[: end.end()].decode(errors="replace"), start[end.end() :]


def _check_pcd(path: Path, header: Any, rest: bytes) -> None:
    check_points(str(path), header.points)
    if sum(header.count) > _MOST_COLUMNS:
        raise LimitError(f"{path} has {sum(header.count):,} numbers a point, but the limit is {_MOST_COLUMNS:,}.")
    sizes = [header.points * header.build_dtype().itemsize]
    if header.points and "compressed" in header.data.value:
        sizes += struct.unpack_from("<II", rest)
    check_bytes(f"Unpacked, {path}", max(sizes))


def _read_pcd(path: Path) -> Array:
    from pypcd4 import MetaData, PointCloud

    header, rest = _header(path, rb"DATA[^\n]*\n?")
    try:
        _check_pcd(path, MetaData.parse_header([line.strip() for line in header.splitlines()]), rest)
        cloud = PointCloud.from_path(path)
    except ValueError as error:
        if hasattr(error, "errors"):  # pydantic's, which lists the header's fields at length
            names = dict.fromkeys(str(problem["loc"][0]).upper() for problem in error.errors())
            raise ValueError(f"its header has no valid {', '.join(names)}, as PCD 0.7 needs") from error
        raise
    table = np.atleast_1d(cloud.pc_data)
    if len(table) != cloud.metadata.points:
        raise ValueError(f"it has {len(table)} points, but its header says {cloud.metadata.points}")
    return table


def _read_ply(path: Path) -> Array:
    from plyfile import PlyData

    for name, count in re.findall(r"element\s+(\S+)\s+(\d+)", _header(path, rb"end_header")[0]):
        if name == "vertex":
            check_points(str(path), int(count))
        if int(count) > path.stat().st_size:
            raise ValueError(f"its header declares {count} of '{name}', which is more than it has bytes")
    ply = PlyData.read(str(path))
    if "vertex" not in ply:
        raise ValueError("it has no vertex element")
    return ply["vertex"].data


def _read_bin(path: Path) -> Array:
    layout = "rows of six float32: x, y, z, r, g, b"
    if (size := path.stat().st_size) % 24:
        raise ValueError(f"its {size} bytes are not {layout}")
    check_points(str(path), size // 24)
    rows = np.fromfile(path, "<f4").reshape(-1, 6)
    # Rows of another length, such as KITTI's four, put coordinates where the colours are expected.
    if (rows[:, 3:] < 0).any() or (rows[:, 3:] > 255).any():
        raise ValueError(f"its colours lie outside 0..1 and 0..255, so it does not hold {layout}")
    return rows.view([(name, "<f4") for name in _BIN_FIELDS])[:, 0]
