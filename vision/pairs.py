"""Integers in the bits of lanes.py's floats: two of 16 bits in each, or one sum of 32."""

from typing import Any

from llvmlite import ir

from ..annotation.arrays import Floats
from .lanes import LANES, VECTOR, WORDS, lanewise, rounded

Pairs = Floats
"""An array that `pair` has filled. Its values can be moved about, but are no floats."""

_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)


@lanewise
def pair(code: Any, one: Any, other: Any) -> Any:
    """Both, rounded. They have to fit into 16 bits."""
    low, high = rounded(code, one), rounded(code, other)
    both = code.or_(code.and_(low, WORDS(0xFFFF)), code.shl(high, WORDS(16)))
    return code.bitcast(both, VECTOR)


@lanewise
def add_products(code: Any, pairs: Any, others: Any, sums: Any) -> Any:
    """The sums, plus the product of the first members and that of the second."""
    # LLVM knows this form, and no simpler one, as the one instruction that x86 has for it.
    wide = ir.VectorType(WORDS.element, 2 * LANES)
    products = code.mul(*(code.sext(code.bitcast(it, _SHORTS), wide) for it in (pairs, others)))
    places = (WORDS(list(range(which, 2 * LANES, 2))) for which in (0, 1))
    first, second = (code.shuffle_vector(products, products, each) for each in places)
    return code.bitcast(code.add(code.add(first, second), code.bitcast(sums, WORDS)), VECTOR)


@lanewise
def as_floats(code: Any, sums: Any) -> Any:
    return code.sitofp(code.bitcast(sums, WORDS), VECTOR)
