"""Loads the kernel's machine code, having it compiled first if there is none for this machine."""

from __future__ import annotations

import array
import ctypes
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from logscout import cache
from logscout.model import LogscoutError
from logscout.resources import sources_digest

SYMBOL_PREFIX = "logscout_"
# numba's convention: places for the result and for an exception, and the argument. It returns 0 if
# nothing was raised. ctypes lets go of Python's lock meanwhile.
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
_loaded: list[Kernel] = []
_loading = threading.Lock()


class Entry:
    def __init__(self, address: int, item_sizes: list[int]) -> None:
        self._function, self._item_sizes = _SIGNATURE(address), item_sizes

    def __call__(self, *arguments: Any) -> int:
        words = [0, 0]  # Those two places.
        sizes: list[int] = []
        _flatten(arguments, words, sizes)
        if sizes != self._item_sizes:
            raise TypeError(f"the kernel takes items of {self._item_sizes} bytes, not {sizes}")
        packed = array.array("q", words)
        start = packed.buffer_info()[0]
        if self._function(start, start + 8, start + 16):
            raise RuntimeError("the kernel raised an exception")
        return packed[0]


class Kernel:
    """Has an attribute for each function in code/ that is marked as an entry."""

    def __init__(self, compiled: bytes) -> None:
        signatures, _, code = compiled.partition(b"\n")
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._entries = {
            name: Entry(self._engine.get_function_address(SYMBOL_PREFIX + name), sizes)
            for name, sizes in json.loads(signatures).items()
        }

    def __getattr__(self, name: str) -> Entry:
        return self._entries[name]


def kernel() -> Kernel:
    if not _loaded:
        with _loading:
            if not _loaded:
                _loaded.append(Kernel(_compiled()))
    return _loaded[0]


def host_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=2, jit=True)


def _processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _compiled() -> bytes:
    """It is kept beside its source, like bytecode, or if that is read-only in the user's cache."""
    # The kernel holds a few constants of the parser's and the model's too.
    sources = sources_digest(
        "scan/kernel", "model.py", "parse/classify.py", "parse/events.py", "parse/stamps.py"
    )
    name = cache.key_for("kernel", sources, llvmlite.__version__, _processor())
    folders = (Path(__file__).parent / "__pycache__", cache.cache_folder().with_name("kernel"))
    for folder in folders:
        if compiled := cache.recall(name, folder):
            return compiled
    compiled = _compile()
    any(cache.remember(name, compiled, folder) for folder in folders)
    return compiled


def _compile() -> bytes:
    if sys.stderr:
        print("logscout: compiling its scanner for this machine, once", file=sys.stderr, flush=True)
    # The working directory holds logs that anyone may have written, so nothing is imported from it.
    paths = os.pathsep.join(path for path in sys.path if path and path != os.getcwd())
    package = Path(__file__).parents[3]
    settings = {"PYTHONPATH": f"{paths}{os.pathsep}{package}", "NUMBA_OPT": "0"}
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "logscout.scan.kernel.compiling"],
        env=kept | settings,
        cwd=Path(__file__).parent,  # numba reads its settings from the working directory.
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LogscoutError(f"cannot compile the scanner ({reason}): reinstall logscout")
    return done.stdout


def _flatten(arguments: Iterable[Any], words: list[int], sizes: list[int]) -> None:
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if not argument.flags.c_contiguous:
                raise TypeError("the kernel takes no array with gaps")
            words += (argument.ctypes.data, len(argument))
            sizes.append(argument.itemsize)
        elif isinstance(argument, tuple):
            _flatten(argument, words, sizes)
        else:
            words += (argument, 0)
            sizes.append(0)
