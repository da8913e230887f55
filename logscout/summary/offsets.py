"""Decides whether a log that gives no zone keeps another one than the logs beside it.

Only the ends of the logs are compared, never what happens in them: among 53 offsets, one would
nearly always put some change just before some failure.
"""

from __future__ import annotations

from collections.abc import Iterator

MINUTE_MS = 60_000
Range = tuple[int, int]
OFFSETS = [m * MINUTE_MS for m in sorted([*range(-14 * 60, 12 * 60 + 1, 30), -345], key=abs)]
# A few lines, as of a deploy, have ends that say nothing of when the logs were gathered.
MIN_EVENTS = 10
# Offsets lie 30 minutes apart, so chance brings an end this close once in 180 times.
SAME_MOMENT_MS = 5000
# Two logs cover one period if both ends lie within a tenth of it, but between these bounds.
SAME_PERIOD_MS = (45_000, 3 * MINUTE_MS)


def infer_offset(own: Range, events: int, others: Range, others_zoned: bool) -> int:
    """What to add to the log's times: 0 unless the evidence is strong."""
    if events < MIN_EVENTS:
        return 0
    near = min(max((others[1] - others[0]) // 10, SAME_PERIOD_MS[0]), SAME_PERIOD_MS[1])
    doubtful = distance(own, others) > near or own[1] > others[1] + near
    for offset in OFFSETS:
        apart = [abs(end + offset - other) for end, other in zip(own, others, strict=True)]
        moments = sum(_same_moments(own, apart))
        if max(apart) <= near and (others_zoned or not offset):
            return offset
        # Two logs that both give no zone most likely keep the same one, so they need more.
        if moments >= (1 if others_zoned and doubtful else 2):
            return offset if distance((own[0] + offset, own[1] + offset), others) <= near else 0
    return 0


def offset_of_companion(own: Range, settled: list[tuple[Range, int]]) -> int | None:
    """Logs with no zone that ran together as written keep one zone, so they move together."""
    for (start, stop), offset in settled:
        slack = SAME_PERIOD_MS[1]
        inside = start - slack <= own[0] and own[1] <= stop + slack
        # A long log holds another in many zones, unless the two also start and end together.
        same_ends = own[0] <= start + slack and stop - slack <= own[1]
        if inside and (same_ends or stop - start < 30 * MINUTE_MS):
            return offset
    return None


def offset_between(time: int, other: int) -> int:
    """For two lines of one request: the offset that makes them one moment, or else 0."""
    return next((o for o in OFFSETS if abs(time + o - other) <= 2 * SAME_MOMENT_MS), 0)


def distance(one: Range, other: Range) -> int:
    return max(one[0] - other[1], other[0] - one[1], 0)


def _same_moments(own: Range, apart: list[int]) -> Iterator[bool]:
    """Files that were cut on the hour end together under every offset, which shows nothing."""
    for end, gap in zip(own, apart, strict=True):
        on_the_hour = (end + 2 * SAME_MOMENT_MS) % (30 * MINUTE_MS) <= 4 * SAME_MOMENT_MS
        yield gap <= SAME_MOMENT_MS and not on_the_hour
