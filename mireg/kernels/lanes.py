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

from mireg.kernels.arrays import Floats
from mireg.kernels.compiling import vectors
from mireg.kernels.compiling.decorators import jit
from mireg.kernels.compiling.internals import cgutils, ir, types
from mireg.kernels.compiling.vectors import INDEX, define

WIDTH = 8

Lanes = Any
Mask = Any
Bits = Any
"""A set of 512 flags, in eight uint64 words. Sets support ``&`` and ``^``."""


class _Value(np.ndarray):
    """Lanes without the compiler. As with it, ``a += b`` leaves other names for ``a`` alone."""

    def _make_anew(self, other: Any) -> Any:
        return NotImplemented  # Python then falls back on the plain operator.

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __iand__ = __ior__ = __ixor__ = _make_anew


@jit
def empty(size: int) -> Floats:
    """A float64 array that starts on a cache line, so that no load of lanes straddles two."""
    spare = np.empty(size + WIDTH)
    skip = -np.int64(spare.ctypes.data) // 8 % WIDTH
    return spare[skip : skip + size]


def load(array: Any, start: int) -> Lanes:
    """The eight values from flat position ``start`` of a C-contiguous float64 array."""
    return array.ravel()[start : start + WIDTH].copy().view(_Value)


def load_rows(rows: Any, start: int) -> Lanes:
    """Eight numbers of a uint32 array, as floats."""
    return rows[start : start + WIDTH].astype(np.float64).view(_Value)


def store(array: Any, start: int, values: Lanes) -> None:
    """Write eight values from flat position ``start`` of a C-contiguous float64 array."""
    array.ravel()[start : start + WIDTH] = values


def broadcast(array: Any, index: int) -> Lanes:
    """The value at flat position ``index`` of a C-contiguous float64 array, in every lane."""
    return splat(array.ravel()[index])


def gather(array: Any, indices: Any, start: int) -> Lanes:
    """The values of a float64 array at the eight uint32 ``indices`` from ``start``."""
    return array.ravel()[indices[start : start + WIDTH]].view(_Value)


def prefetch(array: Any, index: Any) -> None:
    """Start loading an element of any C-contiguous array into the cache. It changes nothing."""


def splat(number: float) -> Lanes:
    """One number in every lane."""
    return np.full(WIDTH, float(number)).view(_Value)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """``a`` where it is less than ``b``, else ``b``."""
    return where(a < b, a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """``a`` where it is greater than ``b``, else ``b``."""
    return where(a > b, a, b)


def where(mask: Mask, a: Lanes, b: Lanes) -> Lanes:
    """``a`` where the mask is set, else ``b``."""
    return np.asarray(np.where(mask, a, b)).view(_Value)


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


def largest(a: Lanes) -> float:
    """The greatest value in any lane."""
    return float(a.max())


def total(a: Lanes) -> float:
    """The sum of the lanes, added by halves."""
    while len(a) > 1:
        a = a[: len(a) // 2] + a[len(a) // 2 :]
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


_LANES = vectors.VectorType("lanes", ir.DoubleType(), WIDTH, types.float64)
_MASK = vectors.VectorType("lane_mask", ir.IntType(1), WIDTH)
_BITS = vectors.VectorType("lane_bits", ir.IntType(64), WIDTH)
_ARRAY, _WORDS, _ROWS, _ANY_ARRAY = map(
    vectors.array_of, (types.float64, types.uint64, types.uint32, types.undefined)
)


def _broadcast(builder: Any, data: Any, index: Any) -> Any:
    return vectors.repeat(builder, builder.load(builder.gep(data, [index])), WIDTH)


def _gather(builder: Any, data: Any, indices: Any, start: Any) -> Any:
    base = builder.gep(indices, [start])
    places = [builder.load(builder.gep(base, [start.type(lane)])) for lane in range(WIDTH)]
    addresses = [builder.gep(data, [builder.zext(place, start.type)]) for place in places]
    return vectors.assemble(builder, [builder.load(address) for address in addresses], WIDTH)


def _load_rows(builder: Any, data: Any, start: Any) -> Any:
    return builder.uitofp(vectors.loader(WIDTH, 4)(builder, data, start), _LANES.llvm)


def _store(builder: Any, data: Any, start: Any, values: Any) -> None:
    builder.store(values, vectors.address(builder, data, start, WIDTH), align=8)


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda b, *operands: vectors.call(b, f"llvm.{name}.v{WIDTH}f64", _LANES.llvm, *operands)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    read_into_every_data_cache = map(ir.IntType(32), (0, 3, 1))
    vectors.call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *read_into_every_data_cache)


def _count_bits(builder: Any, bits: Any) -> Any:
    each = vectors.call(builder, f"llvm.ctpop.v{WIDTH}i64", _BITS.llvm, bits)
    return vectors.call(builder, f"llvm.vector.reduce.add.v{WIDTH}i64", ir.IntType(64), each)


def _with_low_bits(builder: Any, a: Any, count: Any, bits: Any) -> Any:
    kept, low = (
        vectors.repeat(builder, word, WIDTH) for word in (builder.shl(count.type(-1), count), bits)
    )
    words = builder.or_(builder.and_(builder.bitcast(a, _BITS.llvm), kept), low)
    return builder.bitcast(words, _LANES.llvm)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _folded(combine: Callable[..., Any]) -> Callable[..., Any]:
    return lambda b, a: b.extract_element(vectors.fold(b, a, combine, 1), ir.IntType(32)(0))


_ONE, _TWO = (_LANES,), (_LANES, _LANES)
define(load, _LANES, (_ARRAY, INDEX), vectors.loader(WIDTH, 8))
define(load_rows, _LANES, (_ROWS, INDEX), _load_rows)
define(load_bits, _BITS, (_WORDS, INDEX), vectors.loader(WIDTH, 8))
define(broadcast, _LANES, (_ARRAY, INDEX), _broadcast)
define(store, types.none, (_ARRAY, INDEX, _LANES), _store)
define(store_bits, types.none, (_WORDS, INDEX, _BITS), _store)
define(gather, _LANES, (_ARRAY, _ROWS, INDEX), _gather)
define(flags, INDEX, (_MASK,), vectors.flags)
define(lowest_flag, INDEX, (INDEX,), lambda b, word: b.cttz(word, cgutils.true_bit))
define(prefetch, types.none, (_ANY_ARRAY, INDEX), _prefetch)
define(splat, _LANES, _ONE, lambda builder, values: values)
define(minimum, _LANES, _TWO, _pick("<"))
define(maximum, _LANES, _TWO, _pick(">"))
define(where, _LANES, (_MASK, *_TWO), ir.IRBuilder.select)
define(sqrt, _LANES, _ONE, _intrinsic("sqrt"))
define(power, _LANES, _TWO, _intrinsic("pow"))
define(with_low_bits, _LANES, (_LANES, INDEX, INDEX), _with_low_bits)
define(first, types.float64, _ONE, lambda b, a: b.extract_element(a, ir.IntType(32)(0)))
define(largest, types.float64, _ONE, _folded(_pick(">")))
define(total, types.float64, _ONE, _folded(ir.IRBuilder.fadd))
define(abs, _LANES, _ONE, _intrinsic("fabs"))
define(
    any_of, types.boolean, (_MASK,), lambda b, mask: cgutils.is_not_null(b, vectors.flags(b, mask))
)
define(count, INDEX, (_MASK,), lambda b, mask: b.ctpop(vectors.flags(b, mask)))
define(count_bits, INDEX, (_BITS,), _count_bits)
define(count_ones, INDEX, (INDEX,), ir.IRBuilder.ctpop)
define(operator.and_, _BITS, (_BITS, _BITS), ir.IRBuilder.and_)
define(operator.xor, _BITS, (_BITS, _BITS), ir.IRBuilder.xor)
define(operator.and_, _MASK, (_MASK, _MASK), ir.IRBuilder.and_)
define(operator.or_, _MASK, (_MASK, _MASK), ir.IRBuilder.or_)
for _operators, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv),
):
    for _operator in _operators:
        define(_operator, _LANES, _TWO, _emit)
for _symbol, _operator in (
    ("<", operator.lt),
    ("<=", operator.le),
    ("==", operator.eq),
    (">=", operator.ge),
    (">", operator.gt),
):
    define(_operator, _MASK, _TWO, _compare(_symbol))
