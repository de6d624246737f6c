"""Arithmetic on 32 numbers at once. This is the library's only hand-written LLVM.

In a kernel, ``load(array, row)`` is one value that holds LANES floats and stays in the processor's
vector registers. The operators + - * / act on all of its lanes. From plain loops numba makes
code that goes through memory at every step: the benchmark job `lanes` measures the difference.

The first half of this file says in NumPy what each operation means, and is what runs under
NUMBA_DISABLE_JIT=1. The second half says the same to the compiler, and can be skipped.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from .compiling import Array

LANES = 32
CACHE_LINE = 64  # bytes

Lanes = Any  # LANES floats: an array in Python, and a vector in a kernel


def zeros(n_rows: int, dtype: type = float) -> Array:
    """Return zeros (n_rows, LANES) that start on a cache line, as vector loads prefer."""
    size = n_rows * LANES
    padded: Array = np.zeros(size + CACHE_LINE, dtype)
    start = -padded.ctypes.data % CACHE_LINE // padded.itemsize
    return padded[start : start + size].reshape(n_rows, LANES)


def load(array: Array, row: int) -> Lanes:
    """Return a row of a C-ordered array (n, LANES) of float32 or float64."""
    return array[row].astype(float)


def store(array: Array, row: int, values: Lanes) -> None:
    """Write a row of a C-ordered array (n, LANES) of float64."""
    array[row] = values


def repeat(value: float) -> Lanes:
    """Return one number in every lane."""
    return np.full(LANES, value)


def total(values: Lanes) -> float:
    """Return the sum."""
    return float(np.sum(values))


def cumulative(values: Lanes) -> Lanes:
    """Return the running sums."""
    return np.cumsum(values)


def count_at_most(values: Lanes, limit: float) -> int:
    """Count the lanes that do not exceed a limit."""
    return int(np.sum(values <= limit))


def prefetch(array: Array, index: int) -> None:
    """Ask the processor to bring ``array.flat[index]`` into its cache. No value changes."""


# The same operations, for the compiler.

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT32 = ir.IntType(32)
_VOID = ir.VoidType()
_LANE_NUMBERS = ir.VectorType(_INT32, LANES)


class _LanesType(types.Type):
    """numba's type for such a value."""


_lanes = _LanesType("lanes")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _emits(function: Callable, result: types.Type, *arguments: Any) -> Callable:
    """Declare `function` to numba, with the decorated function as its LLVM code."""

    @extending.type_callable(function)
    def declare(context: Any) -> Callable:
        def result_type(first: Any, second: Any = None, third: Any = None) -> types.Type:
            return result

        return result_type

    return extending.lower_builtin(function, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, step: ir.Type) -> Any:
    """Return the address that lies arguments[1] steps into the array arguments[0]."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(array.data, [arguments[1]], source_etype=step)
    address.type = ir.PointerType()  # an opaque pointer, through which any type can be read
    return address


def _call(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    """Call one of LLVM's own functions. If it adds numbers, it may do so in any order."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, fastmath=() if result == _VOID else ("reassoc", "nsz"))


def _in_every_lane(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    in_first_lane = builder.insert_element(_VECTOR(None), value, _INT32(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, _LANE_NUMBERS(None))


@_emits(load, _lanes, types.Array, types.int64)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row_type = ir.VectorType(context.get_value_type(signature.args[0].dtype), LANES)
    address = _address(context, builder, signature, arguments, row_type)
    row = builder.load(address, typ=row_type, align=4)
    return builder.fpext(row, _VECTOR)


@_emits(store, types.void, types.Array, types.int64, _lanes)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address = _address(context, builder, signature, arguments, _VECTOR)
    builder.store(arguments[2], address, align=8)


@_emits(repeat, _lanes, types.float64)
def _repeat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _in_every_lane(builder, arguments[0])


@_emits(total, types.float64, _lanes)
def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    zero = _VECTOR.element(0)
    return _call(builder, "llvm.vector.reduce.fadd.v32f64", zero.type, zero, arguments[0])


@_emits(cumulative, _lanes, _lanes)
def _cumulative(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Add the vector to itself shifted by 1, 2, 4, ... lanes (Hillis and Steele's scan)."""
    sums = arguments[0]
    for shift in 1, 2, 4, 8, 16:
        picks = _LANE_NUMBERS(list(range(LANES - shift, 2 * LANES - shift)))
        shifted = builder.shuffle_vector(_VECTOR(None), sums, picks)  # from zeros, then sums
        sums = builder.fadd(sums, shifted)
    return sums


@_emits(count_at_most, types.int32, _lanes, types.float64)
def _count_at_most(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, limit = arguments
    at_most = builder.fcmp_ordered("<=", values, _in_every_lane(builder, limit))
    bits = builder.bitcast(at_most, ir.IntType(LANES))
    return builder.ctpop(bits)


@_emits(prefetch, types.void, types.Array, types.int64)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    element = context.get_value_type(signature.args[0].dtype)
    address = _address(context, builder, signature, arguments, element)
    options = (_INT32(0), _INT32(3), _INT32(1))  # to read; into the nearest cache; as data
    _call(builder, "llvm.prefetch.p0", _VOID, address, *options)


def _define_operator(python_operator: Callable, instruction: str) -> None:
    """Let an operator act on two vectors, or on a vector and a number."""

    @extending.type_callable(python_operator)
    def declare(context: Any) -> Callable:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    @extending.lower_builtin(python_operator, _lanes, _lanes)
    @extending.lower_builtin(python_operator, _lanes, types.float64)
    @extending.lower_builtin(python_operator, types.float64, _lanes)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left = _in_every_lane(builder, arguments[0])
        right = _in_every_lane(builder, arguments[1])
        return getattr(builder, instruction)(left, right, flags=["contract"])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
