"""Reads a pickle of plain values and NumPy arrays without running anything that it names, NumPy's code included."""

import pickle
from collections import OrderedDict
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.limits import read_within


class _Dtype:
    def __init__(self, code: str, *_: Any) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    """Stands for an array, whose content a pickle fills in later. `np.asarray` gives the real one."""

    def __init__(self, *_: Any) -> None:
        self.values = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, is_fortran, data = state
        self.values = _from_bytes(data, dtype, shape, "F" if is_fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype)


def _from_bytes(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any = "C") -> Array:
    real = np.dtype(dtype.byte_order + dtype.code)
    if real.kind not in "biufSU":
        raise ValueError(f"it holds an array of {real}, where numbers or text belong")
    return np.frombuffer(data, real).reshape(shape, order=order)


_STAND_INS: dict[tuple[str, str], Callable[..., Any]] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): lambda text, _: text.encode("latin1"),  # how protocol 2 spells bytes
    ("__builtin__", "bytes"): lambda: b"",
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.multiarray", "scalar"): lambda dtype, data: _from_bytes(data, dtype, ()).item(),
    ("numpy.core.numeric", "_frombuffer"): lambda *parts: _holding(_from_bytes(*parts)),
}


def _holding(values: Array) -> _Array:
    array = _Array()
    array.values = values
    return array


class _PlainUnpickler(pickle._Unpickler):
    """The one written in Python, since one wrong byte can make the C one allocate tens of gigabytes."""

    def find_class(self, module: str, name: str) -> Any:
        if not (stand_in := _STAND_INS.get((module.replace("numpy._core", "numpy.core"), name))):
            raise ValueError(f"it asks for {module}.{name}, and no code in a pickle is run")
        return lambda *arguments: stand_in(*arguments)  # a fresh function, since a pickle can alter what it is given


def read_plain_pickle(path: Path) -> Any:
    data = read_within(path)
    try:
        return _PlainUnpickler(BytesIO(data)).load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path} is not a whole pickle of plain values: {cause}. Prepare or copy it again.") from error
