"""Finds the lines of a build step that say something failed, and what each is worth."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from logscout.model import Level
from logscout.parse.classify import Part
from logscout.rank import weights
from logscout.rank.steps import Step

NEAR_LINES = 100
FEW = 4  # Of one family; later ones lose their worth quickly.
CAUSES = ("test", "diagnostic")
_BANNER = re.compile(r"=+ [A-Z]+ =+")
_QUOTED = re.compile(
    r"""(["'`‘])[^"'`’]*["'`’]|^.*? - (?=\w+(?:Error|Exception|Warning))|\[[^\]]*\]"""
)


@dataclass
class Anchor:
    """A line that says something failed."""

    index: int
    kind: str
    family: str  # Shared by errors that differ only in their names.
    style: str  # A runner names a failed test as it runs, above its report and in a last list.
    weight: float = 0.0
    repeat: bool = False


def _kind_of(step: Step, index: int) -> str:
    marks, line = step.marks[index], step.rows[index].line
    failing = line.level >= Level.ERROR
    if (
        index < step.script_end
        or line.part == Part.FRAME
        or line.benign
        or _BANNER.fullmatch(line.template)
    ):
        return ""
    if "exit" in marks:
        return "exit"
    if "summary" in marks and "diagnostic" not in marks:
        return "summary"
    if "test" in marks or ("test_heading" in marks and step.failed):
        return "test" if "test" in marks else "heading"
    if "command" in marks:
        return ""
    if failing or "annotation" in marks:
        stated = line.part in (Part.HEAD, Part.OPENER) or line.exception
        return "diagnostic" if stated or "diagnostic" in marks else "failure"
    unstated = line.level == Level.INFO and line.part != Part.HEAD
    return "diagnostic" if "diagnostic" in marks and unstated and step.failed else ""


def _style(kind: str, template: str) -> str:
    if kind == "heading":
        return "heading report"
    return f"{kind} {template[:4] if template[:4].isupper() or kind != 'test' else 'progress'}"


def _find_anchors(step: Step) -> list[Anchor]:
    """A failed test joins the family of the error under it, so one cause is shown once."""
    anchors = [
        Anchor(
            index,
            kind,
            _QUOTED.sub("", row.line.template).removeprefix("E ")[:120],
            _style(kind, row.line.template),
        )
        for index, row in enumerate(step.rows)
        if (kind := _kind_of(step, index))
    ]
    strong = [anchor for anchor in anchors if anchor.kind in (*CAUSES, "heading")]
    for anchor, following in itertools.pairwise(strong):
        explained = (
            following.kind == "diagnostic" and following.index - anchor.index < 2 * NEAR_LINES
        )
        if anchor.kind != "diagnostic" and explained:
            anchor.kind, anchor.family = "test", following.family
    # A heading with no error under it is just a heading.
    return [anchor for anchor in anchors if anchor.kind != "heading"]


def where_it_gave_up(step: Step, anchors: list[Anchor]) -> int:
    """Where the step was lost. Scripts let some commands fail, so not every exit is it."""
    exits = [anchor.index for anchor in anchors if anchor.kind == "exit"]
    if step.bounded or not exits:
        return len(step.rows) - 1
    causes = [anchor.index for anchor in anchors if anchor.kind in CAUSES]
    for index in exits:
        if any(0 < index - cause < NEAR_LINES for cause in causes):
            return index
    while len(exits) > 1 and exits[-1] - exits[-2] < NEAR_LINES:
        exits.pop()
    return exits[-1]


def weigh_anchors(step: Step) -> list[Anchor]:
    anchors = _find_anchors(step)
    sizes = Counter(anchor.family for anchor in anchors)
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for anchor in anchors:
        families[anchor.kind].setdefault(anchor.family, len(families[anchor.kind]))
    gave_up = where_it_gave_up(step, anchors)
    named_cause = any(a.kind in CAUSES and a.index < gave_up for a in anchors)
    reported = [anchor.index for anchor in anchors if anchor.style == "heading report"]
    repeats: Counter[str] = Counter()
    for anchor in anchors:
        order, total = families[anchor.kind][anchor.family], len(families[anchor.kind])
        # The first errors are the cause, and the last are the runner's own list of them.
        distance = min(order, 1.5 * (total - 1 - order) + 1) / sizes[anchor.family] ** 0.3
        template = step.rows[anchor.index].line.template
        anchor.weight = weights.BUILD_LINES[anchor.kind] * step.worth / (1 + distance / 14)
        kin = f"{anchor.style} {anchor.family}"
        anchor.weight *= weights.BUILD_REPEAT ** (repeats[template] + max(repeats[kin] - FEW, 0))
        anchor.weight *= 0.87 ** repeats[kin]
        anchor.repeat = repeats[kin] > 0
        if reported and anchor.style == "test progress" and anchor.index < reported[0]:
            anchor.weight *= 0.45  # Its report names it again.
        if named_cause and anchor.kind == "failure":
            anchor.weight *= 0.8
        if named_cause and anchor.index > gave_up and not step.bounded and anchor.kind != "summary":
            anchor.weight *= 0.6  # Clean-up.
        if anchor.kind == "exit" and anchor.index < gave_up and not step.bounded:
            anchor.weight *= 0.5
        repeats[template] += 1
        repeats[kin] += 1
    return anchors
