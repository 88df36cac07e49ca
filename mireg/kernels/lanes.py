"""Eight float64 values that jitted code handles as one.

LLVM does not vectorise loops that keep a sorted list or walk a tree, so the engine spells out its
vectors: one lane for each of eight rows. LLVM maps them to whatever the processor has (AVX-512,
AVX2, NEON), with the same results on each.

Lanes support ``+ - * /``, ``abs`` and comparisons, with each other and with plain numbers.
Comparisons give masks, which support ``&`` and ``|``. Each function's body here is its meaning in
NumPy; compiled code uses the instructions registered below it. Indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from mireg.kernels.arrays import Floats
from mireg.kernels.compiler import jit

WIDTH = 8

Lanes = Any
Mask = Any
Bits = Any
"""A set of 512 flags, in eight uint64 words. Sets support ``&`` and ``^``."""


@jit
def empty(size: int) -> Floats:
    """A float64 array that starts on a cache line, so that no load of lanes straddles two."""
    spare = np.empty(size + WIDTH)
    skip = -np.int64(spare.ctypes.data) // 8 % WIDTH
    return spare[skip : skip + size]


def load(array: Any, start: int) -> Lanes:
    """The eight values from flat position ``start`` of a C-contiguous float64 array."""
    return array.ravel()[start : start + WIDTH].copy()


def store(array: Any, start: int, values: Lanes) -> None:
    """Write eight values from flat position ``start`` of a C-contiguous float64 array."""
    array.ravel()[start : start + WIDTH] = values


def broadcast(array: Any, index: int) -> Lanes:
    """The value at flat position ``index`` of a C-contiguous float64 array, in every lane."""
    return splat(array.ravel()[index])


def gather(array: Any, indices: Any, start: int) -> Lanes:
    """The values of a float64 array at the eight uint32 ``indices`` from ``start``."""
    return array.ravel()[indices[start : start + WIDTH]]


def prefetch(array: Any, index: Any) -> None:
    """Start loading an element of any C-contiguous array into the cache. It changes nothing."""


def splat(number: float) -> Lanes:
    """One number in every lane."""
    return np.full(WIDTH, float(number))


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """``a`` where it is less than ``b``, else ``b``."""
    return np.where(a < b, a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """``a`` where it is greater than ``b``, else ``b``."""
    return np.where(a > b, a, b)


def where(mask: Mask, a: Lanes, b: Lanes) -> Lanes:
    """``a`` where the mask is set, else ``b``."""
    return np.where(mask, a, b)


def sqrt(a: Lanes) -> Lanes:
    """The square root of each lane."""
    return np.sqrt(a)


def power(a: Lanes, exponent: float) -> Lanes:
    """Each lane raised to a power."""
    return a**exponent


def with_low_bits(a: Lanes, count: int, bits: int) -> Lanes:
    """Each lane with the last ``count`` bits of its mantissa replaced by ``bits``."""
    return (a.view(np.int64) >> count << count | bits).view(np.float64)


def first(a: Lanes) -> float:
    """The value in lane 0."""
    return float(a[0])


def any_of(mask: Mask) -> bool:
    """Whether any lane is set."""
    return bool(mask.any())


def count(mask: Mask) -> int:
    """How many lanes are set."""
    return int(mask.sum())


def flags(mask: Mask) -> int:
    """The mask as an integer, with lane 0 in its lowest bit."""
    return int(np.packbits(mask, bitorder="little")[0])


def lowest_flag(word: int) -> int:
    """The position of an integer's lowest set bit."""
    return (word & -word).bit_length() - 1


def load_bits(array: Any, start: int) -> Bits:
    """`load` for a uint64 array."""
    return load(array, start)


def store_bits(array: Any, start: int, bits: Bits) -> None:
    """`store` for a uint64 array."""
    store(array, start, bits)


def count_bits(bits: Bits) -> int:
    """How many of the 512 flags are set."""
    return int(np.bitwise_count(bits).sum())


def count_ones(word: Any) -> int:
    """How many bits of one integer are set."""
    return int(np.bitwise_count(word))


class _VectorType(types.Type):
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.llvm = ir.VectorType(element, WIDTH)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm)


_LANES = _VectorType("lanes", ir.DoubleType())
_MASK = _VectorType("lane_mask", ir.IntType(1))
_BITS = _VectorType("lane_bits", ir.IntType(64))
_ARRAY = types.Array(types.float64, 1, "C")
_WORDS = types.Array(types.uint64, 1, "C")
_ROWS = types.Array(types.uint32, 1, "C")
_ANY_ARRAY = types.Array(types.undefined, 1, "C")
_INDEX = types.int64


def _fits(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, types.Array):
        return bool(
            isinstance(given, types.Array)
            and wanted.dtype in (given.dtype, types.undefined)
            and given.layout == "C"
        )
    if wanted is _INDEX:
        return isinstance(given, types.Integer)
    return bool(given == wanted or (wanted is _LANES and isinstance(given, types.Number)))


def _assemble(builder: Any, numbers: list[Any]) -> Any:
    vector = ir.Constant(_LANES.llvm, None)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _splat(builder: Any, number: Any) -> Any:
    first = _assemble(builder, [number])
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _gather(builder: Any, data: Any, indices: Any, start: Any) -> Any:
    first = builder.gep(indices, [start])
    places = [builder.load(builder.gep(first, [start.type(lane)])) for lane in range(WIDTH)]
    addresses = [builder.gep(data, [builder.zext(place, start.type)]) for place in places]
    return _assemble(builder, [builder.load(address) for address in addresses])


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(wanted, types.Array):
        return context.make_array(given)(context, builder, value).data
    if wanted is _LANES and given != _LANES:
        return _splat(builder, context.cast(builder, value, given, types.float64))
    return context.cast(builder, value, given, wanted)


def _define(function: Any, result: Any, wanted: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Teach numba that ``function`` on the ``wanted`` types is the code that ``emit`` builds."""
    is_ours = function.__module__ == __name__

    def infer(*given: Any) -> Any:
        # Python's operators stay with numba unless a vector is involved.
        claimed = is_ours or any(isinstance(kind, _VectorType) for kind in given)
        return result if claimed and all(map(_fits, given, wanted)) else None

    typers: dict[int, Callable[..., Any]] = {
        1: lambda a: infer(a),
        2: lambda a, b: infer(a, b),
        3: lambda a, b, c: infer(a, b, c),
    }
    type_callable(function)(lambda context: typers[len(wanted)])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, wanted, strict=True)
        value = emit(builder, *(_convert(context, builder, *operand) for operand in operands))
        return context.get_dummy_value() if result is types.none else value

    patterns = [(types.Any,) * len(wanted)] if is_ours else [wanted]
    if not is_ours and wanted == (_LANES, _LANES):
        patterns += [(_LANES, types.Number), (types.Number, _LANES)]
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


def _address(builder: Any, data: Any, start: Any) -> Any:
    vector = ir.VectorType(data.type.pointee, WIDTH)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(_address(builder, data, start), align=8)


def _store(builder: Any, data: Any, start: Any, values: Any) -> None:
    builder.store(values, _address(builder, data, start), align=8)


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda b, *operands: _call(b, f"llvm.{name}.v{WIDTH}f64", _LANES.llvm, *operands)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    read_into_every_data_cache = map(ir.IntType(32), (0, 3, 1))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *read_into_every_data_cache)


def _count_bits(builder: Any, bits: Any) -> Any:
    each = _call(builder, f"llvm.ctpop.v{WIDTH}i64", _BITS.llvm, bits)
    return _call(builder, f"llvm.vector.reduce.add.v{WIDTH}i64", ir.IntType(64), each)


def _with_low_bits(builder: Any, a: Any, count: Any, bits: Any) -> Any:
    kept, low = (
        builder.bitcast(_splat(builder, builder.bitcast(word, ir.DoubleType())), _BITS.llvm)
        for word in (builder.shl(count.type(-1), count), bits)
    )
    words = builder.or_(builder.and_(builder.bitcast(a, _BITS.llvm), kept), low)
    return builder.bitcast(words, _LANES.llvm)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


_ONE, _TWO = (_LANES,), (_LANES, _LANES)
_define(load, _LANES, (_ARRAY, _INDEX), _load)
_define(load_bits, _BITS, (_WORDS, _INDEX), _load)
_define(broadcast, _LANES, (_ARRAY, _INDEX), lambda b, data, i: _splat(b, b.load(b.gep(data, [i]))))
_define(store, types.none, (_ARRAY, _INDEX, _LANES), _store)
_define(store_bits, types.none, (_WORDS, _INDEX, _BITS), _store)
_define(gather, _LANES, (_ARRAY, _ROWS, _INDEX), _gather)
_define(flags, _INDEX, (_MASK,), _bits)
_define(lowest_flag, _INDEX, (_INDEX,), lambda b, word: b.cttz(word, cgutils.true_bit))
_define(prefetch, types.none, (_ANY_ARRAY, _INDEX), _prefetch)
_define(splat, _LANES, _ONE, lambda builder, values: values)
_define(minimum, _LANES, _TWO, _pick("<"))
_define(maximum, _LANES, _TWO, _pick(">"))
_define(where, _LANES, (_MASK, *_TWO), ir.IRBuilder.select)
_define(sqrt, _LANES, _ONE, _intrinsic("sqrt"))
_define(power, _LANES, _TWO, _intrinsic("pow"))
_define(with_low_bits, _LANES, (_LANES, _INDEX, _INDEX), _with_low_bits)
_define(first, types.float64, _ONE, lambda b, a: b.extract_element(a, ir.IntType(32)(0)))
_define(abs, _LANES, _ONE, _intrinsic("fabs"))
_define(any_of, types.boolean, (_MASK,), lambda b, mask: cgutils.is_not_null(b, _bits(b, mask)))
_define(count, _INDEX, (_MASK,), lambda b, mask: b.ctpop(_bits(b, mask)))
_define(count_bits, _INDEX, (_BITS,), _count_bits)
_define(count_ones, _INDEX, (_INDEX,), ir.IRBuilder.ctpop)
_define(operator.and_, _BITS, (_BITS, _BITS), ir.IRBuilder.and_)
_define(operator.xor, _BITS, (_BITS, _BITS), ir.IRBuilder.xor)
_define(operator.and_, _MASK, (_MASK, _MASK), ir.IRBuilder.and_)
_define(operator.or_, _MASK, (_MASK, _MASK), ir.IRBuilder.or_)
for _operators, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv),
):
    for _operator in _operators:
        _define(_operator, _LANES, _TWO, _emit)
for _symbol, _operator in (
    ("<", operator.lt),
    ("<=", operator.le),
    ("==", operator.eq),
    (">=", operator.ge),
    (">", operator.gt),
):
    _define(_operator, _MASK, _TWO, _compare(_symbol))
