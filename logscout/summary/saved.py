"""Keeps a scanner between commands. It is a cache: if in doubt, the logs are read again."""

from __future__ import annotations

import functools
import os
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import polars as pl

from logscout import cache
from logscout.resources import data_folder, sources_digest
from logscout.scan.catalog import Catalog
from logscout.summary.scanner import Progress, Scan, Scanner

# Less text than this is scanned again as quickly as it is loaded.
MIN_BYTES = 1 << 20
MAX_FILES = 25_000  # Loading what is known of more would double the memory, and spare little time.
Kept = TypeVar("Kept")


def scan_of(catalog: Catalog, progress: Progress | None = None) -> Scan:
    name = _name_for("scan", catalog)
    scanner: Scanner = _recall(name) or Scanner()
    if scanner.feed(catalog, progress) and _is_worth_saving(scanner.snapshot()):
        cache.remember(name, pickle.dumps(scanner))
    return scanner.snapshot()


def remembered(catalog: Catalog, scan: Scan, question: object, work: Callable[[], Kept]) -> Kept:
    """Something that is worked out from these very files, and slow enough to keep."""
    sources = [entry.source for entry in catalog.entries]
    if not (_is_worth_saving(scan) and all(source.written for source in sources)):
        return work()
    name = _name_for("answer", catalog, sources, question)
    kept: Kept | None = _recall(name)
    if kept is None:
        cache.remember(name, pickle.dumps(kept := work()))
    return kept


def _is_worth_saving(scan: Scan) -> bool:
    return scan.text_bytes >= MIN_BYTES and len(scan.extents) <= MAX_FILES


def _recall(name: str) -> Any:
    """The cache gives back only what this user wrote, undamaged, under this very version's name."""
    content = cache.recall(name)
    return pickle.loads(content) if content else None


def _name_for(kind: str, catalog: Catalog, *more: object) -> str:
    how = (catalog.options.reading, catalog.rules.signature, _version())
    return cache.key_for(kind, os.getcwd(), sorted(catalog.paths), how, more)


@functools.cache
def _version() -> tuple[str, ...]:
    rules = (str(path) for path in sorted(data_folder("patterns").glob("*.toml")))
    code = ("model.py", "notices.py", "rules", "secrets", "read", "parse", "scan", "summary")
    return sources_digest(*code, *rules), pl.__version__, np.__version__
