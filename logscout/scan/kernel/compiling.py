"""Has numba compile the kernel to an object file, which it writes to stdout after its signatures.

numba takes a quarter of a second to import and 100 MB to hold. The object needs neither.
"""

from __future__ import annotations

import json
import sys
import typing
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import cfunc, from_dtype, types
from numba.extending import intrinsic

from logscout.scan.kernel.code import basics, counting, events, shapes  # noqa: F401
from logscout.scan.kernel.code.machine import ENTRIES, OPTIONS
from logscout.scan.kernel.loading import SYMBOL_PREFIX, host_machine

_WORD = ir.IntType(64)


def main() -> None:
    module, signatures = llvm.parse_assembly(""), {}
    for function in ENTRIES:
        hints = _hints(function.py_func)
        compiled = _with_one_argument(function, [_type_of(hint) for hint in hints])
        part = llvm.parse_assembly(compiled.inspect_llvm())
        for symbol in (*part.functions, *part.global_variables):
            # The C wrapper calls on numba to report errors, so the function inside it is taken.
            if symbol.name == compiled.native_name.removeprefix("cfunc."):
                symbol.name, symbol.linkage = SYMBOL_PREFIX + function.__name__, "external"
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        module.link_in(part)
        signatures[function.__name__] = [size for hint in hints for size in _item_sizes(hint)]
    machine = host_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False  # The loops are a few bytes long.
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    needed = [
        f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")
    ]
    if needed or not all(module.get_function(SYMBOL_PREFIX + name) for name in signatures):
        sys.exit(f"this numba's code cannot run alone, since it needs {needed}")
    sys.stdout.buffer.write(json.dumps(signatures).encode() + b"\n" + machine.emit_object(module))


def _hints(holder: Any) -> list[Any]:
    hints = typing.get_type_hints(holder, include_extras=True)
    return [hint for name, hint in hints.items() if name != "return"]


def _type_of(hint: Any) -> Any:
    if hint is int:
        return types.int64
    if isinstance(hint, type):
        return types.BaseTuple.from_types([_type_of(member) for member in _hints(hint)], hint)
    item = from_dtype(hint.__metadata__[0])
    return types.Array(item, 1, "C") if isinstance(item, types.Record) else types.CPointer(item)


def _item_sizes(hint: Any) -> list[int]:
    """Of each array in an argument, and 0 for each integer, so that calls can be checked."""
    if hint is int:
        return [0]
    if isinstance(hint, type):
        return [size for member in _hints(hint) for size in _item_sizes(member)]
    return [hint.__metadata__[0].itemsize]


def _with_one_argument(function: Any, kinds: list[Any]) -> Any:
    """A C function of two words for each integer or array: it or its address, and length."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = (builder.load(builder.gep(arguments[0], [_WORD(at)])) for at in range(1 << 10))
        return _unpacked(context, builder, signature.return_type, words)

    unpack = intrinsic(lambda _, words: (types.Tuple(kinds)(words), generate))

    def call(words: Any) -> Any:
        return function(*unpack(words))

    return cfunc(types.int64(types.CPointer(types.int64)), **OPTIONS)(call)


def _unpacked(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        members = [_unpacked(context, builder, member, words) for member in kind]
        return context.make_tuple(builder, kind, members)
    word, length = next(words), next(words)
    if isinstance(kind, types.CPointer):
        return builder.inttoptr(word, context.get_value_type(kind))
    if not isinstance(kind, types.Array):
        return word
    array, size = context.make_array(kind)(context, builder), _WORD(kind.dtype.size)
    data = builder.inttoptr(word, array.data.type)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


if __name__ == "__main__":
    main()
