"""Progress bars, on standard error and only where that is a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], description: str, total: int | None = None, done: int = 0) -> Iterator[Item]:
    from tqdm import tqdm

    with tqdm(items, description, total, initial=done, leave=False, disable=None, dynamic_ncols=True) as bar:
        yield from bar
