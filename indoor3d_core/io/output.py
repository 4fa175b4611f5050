"""Creating files and folders without overwriting a user's or leaving half of one behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from indoor3d_core.errors import InputError


def refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already, and nothing is overwritten. Remove it, or choose another path.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the parent folder of `path`, and report a failure to write as an InputError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}. Choose a writable folder with free space.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path of the same name to create, and move it over `path` if the block succeeds.

    For caches and checkpoints, which are ours to replace. A reader never sees a part of one.
    """
    with writing(path), TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Like `replacing`, for what users keep: an existing `path` is refused."""
    refuse_existing(path)
    with replacing(path) as draft:
        yield draft
        refuse_existing(path)
