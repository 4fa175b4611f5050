"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or set-up. The message says what arrived, what was expected and what to change.

    The command line prints it without a traceback, and a node logs it and carries on.
    """


@contextmanager
def missing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into a message with its install line."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is not installed. In the indoor3d checkout, run: pip install '.[{extra}]'"
        ) from error
