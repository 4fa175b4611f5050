"""A recipe's sources of data, as frame folders. Rendered rooms and bags are written to the cache once."""

import hashlib
from pathlib import Path

from indoor3d_core.cache import cache_folder
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.io.frame_folder import COLOUR, find_frame_folders, read_frame_folder, write_frame_folders
from indoor3d_core.settings import Settings
from indoor3d_core.training.recipe import DataSource, Rendered
from indoor3d_core.training.rendering import write_rendered
from indoor3d_core.training.scan_file import SUFFIX, read_scan

RENDERER_VERSION = 2
"""Part of the cache's folder names. Raise it when the same seed starts to give other rooms."""
BAG_RATE = 3
"""Frames a second. Closer frames show much the same."""


def source_folders(source: DataSource, monocular: bool) -> list[Path]:
    if source.rendered and source.rendered.scans:
        folders = sorted(rendered_folder(source.rendered).iterdir())
    elif source.rendered:
        folders = find_frame_folders(rendered_folder(source.rendered))
    else:
        folders = find_frame_folders(source.folders or _bag_folder(source.bag or Path(), monocular))
    if monocular and (bare := next((folder for folder in folders if not (folder / COLOUR).exists()), None)):
        advice = "Give rendered `colour: true`." if source.rendered else "Add it, or remove the folder."
        raise InputError(f"{bare} has no {COLOUR}, but a monocular model learns from pictures. {advice}")
    return folders


def read_sample(path: Path, colour: bool) -> Frame:
    """Read one of the paths that `source_folders` gives."""
    return read_scan(path) if path.suffix == SUFFIX else read_frame_folder(path, colour)


def rendered_folder(rendered: Rendered) -> Path:
    """Return the cached frame folders, rendering them first if need be."""
    traits = [name for name in ("colour", "furniture", "varied_cameras", "walks", "scans") if getattr(rendered, name)]
    name = "-".join([f"v{RENDERER_VERSION}", f"seed{rendered.seed}", str(rendered.frames), *traits])
    if not (folder := cache_folder("rooms") / name).exists():
        write_rendered(rendered, folder)
    return folder


def _bag_folder(bag: Path, monocular: bool) -> Path:
    from indoor3d_core.io.source import open_source, read_frames

    source = open_source(bag, Settings(max_rate=BAG_RATE), uses_depth=not monocular)
    files = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in (bag, *sorted(bag.glob("*")))]
    digest = hashlib.sha256(repr((files, monocular)).encode()).hexdigest()
    if not (folder := cache_folder("bags") / digest[:16]).exists():
        write_frame_folders((frame for frame, _ in read_frames(source, "Reading the bag")), folder)
    return folder
