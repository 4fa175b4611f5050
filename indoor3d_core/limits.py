"""The most that an input may hold. Sizes are checked as declared, before anything is unpacked or allocated."""

from pathlib import Path

from indoor3d_core.errors import InputError

MOST_COLOUR_PIXELS = 70_000_000
"""8K video has 33 million, and a phone's full sensor 64."""
MOST_DEPTH_PIXELS = 17_000_000
"""An Azure Kinect's depth, aligned to its largest colour image, has 12.6 million."""
LONGEST_SIDE = 16_384
MOST_POINTS = 30_000_000
"""The largest room of S3DIS has 9 million."""
MOST_BYTES = 2**30
"""Of whatever is unpacked or read in one piece: a bag's chunk or message, a picture, a cloud file."""
MOST_TEXT_BYTES = 2**22
"""Of a frame's description or a calibration file."""
FARTHEST = 1e8
"""Metres from a frame's origin, beyond which a point is invalid. UTM and Earth-centred coordinates reach 1e7."""


class LimitError(InputError):
    """An input is larger than any that a sensor gives."""


def check_image(what: str, width: int, height: int, most_pixels: int) -> None:
    if width * height > most_pixels or max(width, height) > LONGEST_SIDE:
        raise LimitError(
            f"{what} is {width}x{height}, but the limit is {most_pixels:,} pixels, and {LONGEST_SIDE:,} on a side. "
            "Scale it down, or check where it came from."
        )


def check_points(what: str, count: int) -> None:
    if count > MOST_POINTS:
        raise LimitError(f"{what} has {count:,} points, but the limit is {MOST_POINTS:,}. Thin it, or split it.")


def check_bytes(what: str, size: int, most: int = MOST_BYTES) -> None:
    if size > most:
        raise LimitError(f"{what} takes {size:,} bytes, but the limit is {most:,}. Make it smaller, or copy it again.")


def read_within(path: Path, most: int = MOST_BYTES) -> bytes:
    """Return a file's bytes, unless they are too many."""
    check_bytes(path.name, path.stat().st_size, most)
    return path.read_bytes()
