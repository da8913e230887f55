"""Notices as they are shown: alike ones joined, losses first, and no secret in any."""

from __future__ import annotations

from collections.abc import Iterable

from logscout.evidence.clip import clip
from logscout.evidence.redact import Redactor, one_line
from logscout.notices import Gravity, Notice, join_alike
from logscout.tokens import token_cost

# Of an answer's budget, the share that all of its notices may take.
ANSWER_SHARE = 0.3
REMARK_NAME_CHARS = 60


def shown_notices(
    notices: Iterable[Notice], redact: Redactor, budget: int
) -> list[tuple[Gravity, str]]:
    notices = list(notices)
    grave = join_alike((n for n in notices if n.gravity < Gravity.REMARK), budget // 8)
    remarks = join_alike((n for n in notices if n.gravity == Gravity.REMARK), REMARK_NAME_CHARS)
    return [(notice.gravity, one_line(redact(str(notice)))) for notice in grave + remarks]


def notices_within(notices: Iterable[Notice], redact: Redactor, budget: int) -> tuple[str, ...]:
    """For a follow-up: as many as fit their share, and then how many did not."""
    kept, room = [], ANSWER_SHARE * budget
    shown = shown_notices(notices, redact, budget)
    for _, text in shown:
        if (room := room - token_cost(text)) < 0:
            break
        kept.append(text)
    if shown and not kept:
        kept.append(clip(shown[0][1], int(ANSWER_SHARE * budget), 0))
    return (*kept, *left_out([gravity for gravity, _ in shown[len(kept) :]]))


def left_out(gravities: list[Gravity]) -> list[str]:
    losses = sum(gravity.is_loss for gravity in gravities)
    about = f", {losses} of them about what could not be read" if losses else ""
    return [f"{len(gravities)} left out{about}; raise --budget"] if gravities else []
