"""Instructions that Python has no words for. LLVM lowers each for the processor at hand.

Every integer is 64 bits wide and signed, since numba turns signed and unsigned into floats.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
ENTRIES: list[Any] = []
# So that nothing raises or allocates.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

_BYTE, _WORD, _DOUBLE_WORD = ir.IntType(8), ir.IntType(64), ir.IntType(128)
_BLOCK = ir.VectorType(_BYTE, 64)


def inlined(function: Function) -> Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    compiled: Function = njit(**OPTIONS, **options)(function)
    return compiled


def entry(function: Function) -> Function:
    """A function that Python calls. Its annotations say what it takes."""
    ENTRIES.append(compiled := inlined(function))
    return compiled


def _instruction(emit: Callable[..., Any]) -> Callable[..., int]:
    """`emit` gets a builder and the arguments, of which all but pointers are 64-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0])
        return emit(
            builder,
            *(
                context.cast(builder, value, kind, types.int64) if kind in types.integer_domain
                or isinstance(kind, types.IntegerLiteral) else value
                for value, kind in zip(values, signature.args[0], strict=True)
            ),
        )  # fmt: skip

    def typer(_: Any, *arguments: Any) -> Any:
        return types.int64(types.StarArgTuple.from_types(arguments)), generate

    made: Callable[..., int] = intrinsic(typer)
    return made


def _pointer(builder: Any, data: Any, at: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_BLOCK(None), builder.trunc(value, _BYTE), _WORD(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 64)(None))


@_instruction
def in_range(builder: Any, data: Any, at: Any, first: Any, count: Any, case_bit: Any) -> Any:
    """A bit for each of 64 bytes: whether, with `case_bit` set, it is `first` or just above."""
    block = builder.load(_pointer(builder, data, at, _BLOCK), align=1)
    above = builder.sub(builder.or_(block, _spread(builder, case_bit)), _spread(builder, first))
    return builder.bitcast(builder.icmp_unsigned("<", above, _spread(builder, count)), _WORD)


@_instruction
def load_8(builder: Any, data: Any, at: Any) -> Any:
    return builder.load(_pointer(builder, data, at, _WORD), align=1)


@_instruction
def prefetch(builder: Any, data: Any, at: Any) -> Any:
    """Ask for memory that will soon be read. Any address will do."""
    address, number = _pointer(builder, data, at, _BYTE), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, number(0), number(3), number(1)])
    return at


@_instruction
def copy_kept(
    builder: Any, target: Any, to: Any, source: Any, at: Any, kept: Any, *marks: Any
) -> Any:
    """Copy those of 64 bytes that are `kept`. Each mark is some bits, and a byte to put there."""
    flags = ir.VectorType(ir.IntType(1), 64)
    block = builder.load(_pointer(builder, source, at, _BLOCK), align=1)
    for marked, mark in zip(marks[::2], marks[1::2], strict=True):
        block = builder.select(builder.bitcast(marked, flags), _spread(builder, mark), block)
    kind = ir.FunctionType(_BLOCK, [_BLOCK, flags, _BLOCK])
    compress = cgutils.get_or_insert_function(
        builder.module, kind, "llvm.experimental.vector.compress.v64i8"
    )
    packed = builder.call(compress, [block, builder.bitcast(kept, flags), _BLOCK(ir.Undefined)])
    builder.store(packed, _pointer(builder, target, to, _BLOCK), align=1)
    return builder.add(to, builder.ctpop(kept))


@_instruction
def eight_digits(builder: Any, text: Any) -> Any:
    """The number that 8 bytes spell, the first of them lowest; or -1 if one is no digit."""
    digits = builder.xor(text, _WORD(0x3030303030303030))
    wrong = builder.or_(digits, builder.add(digits, _WORD(0x0606060606060606)))
    wrong = builder.icmp_unsigned("!=", builder.and_(wrong, _WORD(-0x0F0F0F0F0F0F0F10)), _WORD(0))
    # Each round joins neighbours: digits to pairs, pairs to fours, and those to eight.
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        scaled = builder.mul(digits, _WORD(10 ** (bits // 8)))
        digits = builder.and_(builder.add(scaled, builder.lshr(digits, _WORD(bits))), _WORD(mask))
    return builder.select(wrong, _WORD(-1), digits)


@_instruction
def copy_64(builder: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    block = builder.load(_pointer(builder, source, at, _BLOCK), align=1)
    builder.store(block, _pointer(builder, target, to, _BLOCK), align=1)
    return to


@_instruction
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_instruction
def lowest_bit(builder: Any, bits: Any) -> Any:
    """64 if there is none."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction
def without_lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.and_(bits, builder.sub(bits, _WORD(1)))


@_instruction
def reversed_bits(builder: Any, bits: Any) -> Any:
    return builder.bitreverse(bits)


@_instruction
def later(builder: Any, bits: Any, previous: Any, by: Any) -> Any:
    """Each bit moved 1 to 63 bytes on, with those that come in from the previous 64."""
    return builder.or_(builder.shl(bits, by), builder.lshr(previous, builder.sub(_WORD(64), by)))


@_instruction
def flood(builder: Any, seeds: Any, runs: Any) -> Any:
    """Each seed grown to the end of its run of bits, where adding it to the run carries it."""
    seeds = builder.and_(seeds, runs)
    return builder.or_(seeds, builder.and_(builder.xor(builder.add(seeds, runs), runs), runs))


@_instruction
def mix(builder: Any, one: Any, other: Any) -> Any:
    """A key made of two: both halves of their 128-bit product, as in wyhash."""
    factors = (
        builder.zext(builder.xor(value, _WORD(salt)), _DOUBLE_WORD)
        for value, salt in ((one, 0x2D358DCCAA6C78A5), (other, -0x7446B469D15533B7))
    )
    product = builder.mul(*factors)
    high = builder.lshr(product, _DOUBLE_WORD(64))
    return builder.trunc(builder.xor(product, high), _WORD)


@_instruction
def float_bits(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, _WORD)
