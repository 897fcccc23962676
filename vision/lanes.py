"""A number type for compiled functions: sixteen floats that stay in the processor's registers.

`load` and `store` take a row of an array (rows, LANES) in C's order. The operators are +, - and *.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, overload, register_model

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


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, both: build(builder, *both)

    return intrinsic(typed)


def _define(symbol: Any, instruction: str) -> None:
    compute = _binary(
        lambda builder, one, other: getattr(builder, instruction)(one, other, flags=["contract"])
    )

    def choose(one: Any, other: Any) -> Any:
        return (lambda one, other: compute(one, other)) if one == other == _LANES else None

    overload(symbol, strict=False)(choose)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
greater = _binary(lambda builder, *both: builder.select(builder.fcmp_ordered(">", *both), *both))
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
