"""A number type for compiled functions: sixteen floats that stay in the processor's registers.

`load` and `store` take the nth LANES values of an array in C's order. The operators are +, - and *.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from ..annotation.arrays import Floats
from .compiling import compiled

LANES = 16

_VECTOR, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda owner, kind: models.PrimitiveModel(owner, kind, _VECTOR))


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp), emit


def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), emit


def _spread(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)(None))

    return _LANES(types.float32), emit


def _fused(_: Any, value: Any, factor: Any, term: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _LANES(_LANES, _LANES, _LANES), emit


def _add_up(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value,) = arguments
        while half := value.type.count // 2:
            masks = (ir.VectorType(_WORD, half)(list(range(at, at + half))) for at in (0, half))
            value = builder.fadd(*(builder.shuffle_vector(value, value, each) for each in masks))
        return builder.extract_element(value, _WORD(0))

    single: Any = types.float32
    return single(_LANES), emit


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, both: build(builder, *both)

    return intrinsic(typed)


def _define(symbol: Any, instruction: str) -> None:
    compute = _binary(lambda builder, one, other: getattr(builder, instruction)(one, other))

    def choose(one: Any, other: Any) -> Any:
        return (lambda one, other: compute(one, other)) if one == other == _LANES else None

    overload(symbol, strict=False)(choose)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
fused: Any = intrinsic(_fused)
"""The first times the second, plus the third."""
add_up: Any = intrinsic(_add_up)
lesser = _binary(lambda builder, *both: builder.select(builder.fcmp_ordered("<", *both), *both))
greater = _binary(lambda builder, *both: builder.select(builder.fcmp_ordered(">", *both), *both))
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@compiled
def dot(one: Floats, other: Floats) -> np.float32:
    """Of two vectors whose length is a multiple of 2 * LANES."""
    even = odd = spread(0)
    for part in range(0, len(one) // LANES, 2):
        even = fused(load(one, part), load(other, part), even)
        odd = fused(load(one, part + 1), load(other, part + 1), odd)
    return add_up(even + odd)
