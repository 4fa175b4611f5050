"""The JSON files of a labelled drive, which people and other programs edit."""

import hashlib
import json
from pathlib import Path
from typing import Any

from indoor3d_core.errors import InputError
from indoor3d_core.limits import read_within
from indoor3d_core.schema import RecordT, parse

MOST_BYTES = 2**24
"""labelCloud takes about 300 bytes for a box."""


def read_json(path: Path) -> Any:
    try:
        content = read_within(path, MOST_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a folder that `indoor3d label` wrote.") from error
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Repair it, or save it again.") from error


def read_record(kind: type[RecordT], path: Path) -> RecordT:
    return parse(kind, read_json(path), str(path))


def checksum(values: Any) -> str:
    """Of JSON's values, however they are laid out in a file."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
