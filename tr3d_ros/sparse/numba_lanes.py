"""A processor's vector of floats as a value in Numba, for loops over more arrays than LLVM will vectorise."""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from tr3d_ros.sparse.numba_kernels import LANES, BFloat16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
intrinsic: Any = extending.intrinsic
"""Untyped, as Numba's annotations would ask callers for the first argument, which Numba itself supplies."""


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _place(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Read float32 from `at` elements after the array's start."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_place(context, builder, signature, args, _FLOATS), align=4)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write float32, or bfloat16 if the array holds uint16."""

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


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), lambda _, builder, __, args: getattr(builder, instruction)(
            *args, flags=["contract"]
        )

    overload(symbol)(lambda left, right: (lambda left, right: apply(left, right)) if left == right == _LANES else None)


for _operation in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(*_operation)
