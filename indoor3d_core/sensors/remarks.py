"""Remarks on the input are sentences. Some are warnings."""


class Caution(str):
    """A remark that the boxes are likely to be wrong, which is logged as a warning."""

    __slots__ = ()
