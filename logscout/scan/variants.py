"""What the scan tells events apart by."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from logscout.model import Level


class Variant(NamedTuple):
    """Events with the same masked text. Variants that differ in one name later form a pattern."""

    service: str
    level: Level
    template: str

    @property
    def key(self) -> int:
        return text_key(f"{self.service}\n{self.level:d}\n{self.template}") | 1


def text_key(text: str) -> int:
    """The same in every process and version, unlike polars' hashes."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
