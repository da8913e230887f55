"""Finds the lines of a build step that say something failed, and what each is worth."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from logscout.model import Level
from logscout.parse.classify import Part
from logscout.rank.builds import weights
from logscout.rank.builds.steps import Step

NEAR_LINES = 100
FEW = 4  # Of one family; later ones lose their worth quickly.
CAUSES = ("test", "diagnostic")
_BANNER = re.compile(r"=+ [A-Z]+ =+")
_QUOTED = re.compile(
    r"""(["'`‘])[^"'`’]*["'`’]|^.*? - (?=\w+(?:Error|Exception|Warning))|\[[^\]]*\]"""
)


@dataclass
class FailureLine:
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
        or any(row.line.pardons for row in step.rows[index + 1 : index + 2])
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


def _find_failure_lines(step: Step) -> list[FailureLine]:
    """A failed test joins the family of the error under it, so one cause is shown once."""
    failures = [
        FailureLine(
            index,
            kind,
            _QUOTED.sub("", row.line.template).removeprefix("E ")[:120],
            _style(kind, row.line.template),
        )
        for index, row in enumerate(step.rows)
        if (kind := _kind_of(step, index))
    ]
    strong = [failure for failure in failures if failure.kind in (*CAUSES, "heading")]
    for failure, following in itertools.pairwise(strong):
        explained = (
            following.kind == "diagnostic" and following.index - failure.index < 2 * NEAR_LINES
        )
        if failure.kind != "diagnostic" and explained:
            failure.kind, failure.family = "test", following.family
    # A heading with no error under it is just a heading.
    return [failure for failure in failures if failure.kind != "heading"]


def where_it_gave_up(step: Step, failures: list[FailureLine]) -> int:
    """Where the step was lost. Scripts let some commands fail, so not every exit is it."""
    exits = [failure.index for failure in failures if failure.kind == "exit"]
    if step.bounded or not exits:
        return len(step.rows) - 1
    causes = [failure.index for failure in failures if failure.kind in CAUSES]
    for index in exits:
        if any(0 < index - cause < NEAR_LINES for cause in causes):
            return index
    while len(exits) > 1 and exits[-1] - exits[-2] < NEAR_LINES:
        exits.pop()
    return exits[-1]


def weigh_failure_lines(step: Step) -> list[FailureLine]:
    failures = _find_failure_lines(step)
    sizes = Counter(failure.family for failure in failures)
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for failure in failures:
        families[failure.kind].setdefault(failure.family, len(families[failure.kind]))
    gave_up = where_it_gave_up(step, failures)
    named_cause = any(a.kind in CAUSES and a.index < gave_up for a in failures)
    reported = [failure.index for failure in failures if failure.style == "heading report"]
    repeats: Counter[str] = Counter()
    for failure in failures:
        order, total = families[failure.kind][failure.family], len(families[failure.kind])
        # The first errors are the cause, and the last are the runner's own list of them.
        distance = min(order, 1.5 * (total - 1 - order) + 1) / sizes[failure.family] ** 0.3
        template = step.rows[failure.index].line.template
        failure.weight = weights.BUILD_LINES[failure.kind] * step.worth / (1 + distance / 14)
        kin = f"{failure.style} {failure.family}"
        failure.weight *= weights.BUILD_REPEAT ** (repeats[template] + max(repeats[kin] - FEW, 0))
        failure.weight *= 0.87 ** repeats[kin]
        failure.repeat = repeats[kin] > 0
        if reported and failure.style == "test progress" and failure.index < reported[0]:
            failure.weight *= 0.45  # Its report names it again.
        if named_cause and failure.kind == "failure":
            failure.weight *= 0.8
        if (
            named_cause
            and failure.index > gave_up
            and not step.bounded
            and failure.kind != "summary"
        ):
            failure.weight *= 0.6  # Clean-up.
        if failure.kind == "exit" and failure.index < gave_up and not step.bounded:
            failure.weight *= 0.5
        repeats[template] += 1
        repeats[kin] += 1
    return failures
