"""Class names as users write them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from indoor3d_core.geometry.boxes import Boxes


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Return what all spellings of a class share: `Night Stand`, `night_stand` and `nightstand` are one."""
    return re.sub(r"[\s_\-\ufeff]+", "", name.casefold())


class Spelling:
    """Gives each class one name: the one among `classes`, or else the first that was seen."""

    def __init__(self, classes: Iterable[str]) -> None:
        self._own = set(classes := tuple(classes))
        self._names = {plain_name(name): name for name in reversed(classes)}

    def name(self, name: str) -> str:
        return name if name in self._own else self._names.setdefault(plain_name(name), name)

    def of(self, boxes: Boxes) -> Boxes:
        return replace(boxes, classes=tuple(map(self.name, boxes.classes)))
