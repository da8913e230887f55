"""Finds the slots whose digits the parser reads, which must then go into a line's key.

`exit code 0` and `exit code 137` have one shape and two meanings. Which slots are read must not
depend on the line that happened to come first, so the rules are also tried with 200 in every slot.
"""

from __future__ import annotations

import contextlib

from logscout.parse.record import Record, Role
from logscout.parse.spans import first_line, part, spanned
from logscout.parse.values import READ_CHARS, find_values
from logscout.rules.loader import Rules
from logscout.rules.rule import TooSlow
from logscout.scan.kernel.tables import Test
from logscout.scan.slots import Slots

Fork = frozenset[tuple[int, int]]  # Tests, each as its span and its kind.

SHORT_BYTES = 4
# Its last edge lies past any line's, where the kernel takes the line's own last.
_WHOLE_LINE = 0x7FFF << 48


def next_fork(record: Record, slots: Slots, rules: Rules, applied: Fork) -> Fork:
    """The tests that this line's key still needs, those that make few keys first."""
    if (_WHOLE_LINE, Test.EXACT) in applied or not len(slots):
        return frozenset()
    if record.opaque or slots.too_many:
        return frozenset({(_WHOLE_LINE, Test.EXACT)})
    exact = [slot for value in record.exact for slot in slots.under(value)]
    names = [field.name for field in record.fields if field.role != Role.POSITIONAL]
    wanted = [(slot, Test.SHORT) for slot in exact]
    wanted += [
        (slot, Test.SHORT) for text in record.codes + names for slot, _, _ in slots.within(text)
    ]
    wanted += [(slot, Test.ZERO) for count in record.counts for slot in slots.under(count)]
    if not (applied or record.access):
        with contextlib.suppress(TooSlow):
            wanted += _read_in_probe(record, slots, rules)
    long = [(slot, Test.EXACT) for slot in exact if len(slots.text(slot)) > SHORT_BYTES]
    for tests in (wanted, long):
        if (
            fork := {(slots.whole(range(slot, slot + 1)), int(kind)) for slot, kind in tests}
            - applied
        ):
            return frozenset(fork)
    return frozenset()


def is_settled(span: int, slots: Slots, applied: Fork) -> bool:
    """Whether the tests so far leave a span the same in all lines."""
    if (_WHOLE_LINE, Test.EXACT) in applied:
        return True
    short = (span, Test.SHORT) in applied and len(slots.text(span >> 49)) <= SHORT_BYTES
    return short or (span, Test.EXACT) in applied


def _read_in_probe(record: Record, slots: Slots, rules: Rules) -> list[tuple[int, Test]]:
    message = part(record.message, 0, READ_CHARS)
    if not (rules["telling"].candidates(message) or rules["request"].candidates(message)):
        return []
    probe = slots.filled(message, lambda slot: spanned("200", [(0, slots.edges[2 * slot], 1)]))
    kinds = {"value": Test.SHORT, "count": Test.ZERO, "zero": Test.ZERO, "status": Test.STATUS}
    found = [
        *find_values(rules["telling"], probe),
        *find_values(rules["request"], first_line(probe)),
    ]
    return [
        (slot, kinds[name])
        for name, value, _ in found
        if name in kinds
        for slot in slots.under(value)
    ]
