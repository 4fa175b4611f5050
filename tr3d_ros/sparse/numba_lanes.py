"""A processor's vector of floats as a value in Numba, for loops over more arrays than LLVM will vectorise."""

import operator
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")  # type: ignore[attr-defined]
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES
# Floats per vector, and vectors across a tile. AVX-512 and NEON have 32 registers, AVX2 has 16.
LANES, VECTORS = (16, 4) if "+avx512f" in _FEATURES else (8, 2) if "+avx" in _FEATURES else (4, 4)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
intrinsic: Any = extending.intrinsic
"""Untyped, as Numba's annotations would ask callers for the first argument, which Numba itself supplies."""


class BFloat16(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _place(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Read from `at` elements after the array's start: float32, or bfloat16 if the array holds uint16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(_place(context, builder, signature, args, _FLOATS), align=4)
        halves, words = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 32))
        widened = builder.zext(builder.load(_place(context, builder, signature, args, halves), align=2), words)
        return builder.bitcast(builder.shl(widened, words([16] * LANES)), _FLOATS)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[2]
        if array.dtype == types.uint16:
            kind = ir.FunctionType(ir.VectorType(BFloat16(), LANES), [_FLOATS])
            narrow = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.cvtneps2bf16.512")
            value = builder.call(narrow, [value])
        builder.store(value, _place(context, builder, signature, args, value.type), align=2)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        single = builder.insert_element(_FLOATS(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))

    return _LANES(types.float32), generate


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), args[1], args[0])

    return _LANES(left, right), generate


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), lambda _, builder, __, args: getattr(builder, instruction)(
            *args, flags=["contract"]
        )

    overload(symbol)(lambda left, right: (lambda left, right: apply(left, right)) if left == right == _LANES else None)


for _operation in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(*_operation)
