"""Plain text: what a pipe, a model or another agent reads, and what budgets are measured in.

Every line of log text stands behind its line number and a bar, so it cannot pass for logscout's.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence

from logscout.model import Answer, Digest, Excerpt, Finding, Omitted, Pattern, plural

VERDICTS = {
    "incident": "something failed or changed for the worse",
    "steady": "errors at one rate throughout; the logs may lie inside an outage",
    "clean": "no sign of failure",
}
IN_WHAT_WAS_READ = " in what could be read"
NOT_UNDERSTOOD, NOT_READ, ASSUMED = "Little understood", "Not read in full", "Assumed"
FILE_LIST_CHARS = 150
MIN_ROOT_CHARS = 16


def digest_text(digest: Digest) -> str:
    only_file = digest.logs[0].name if len(digest.logs) == 1 and digest.findings else None
    listed = len(digest.findings) > 1 or digest.background or only_file
    root = shared_root(digest) if listed else ""
    is_plain = digest.verdict == "incident" and not digest.mostly_unknown
    gloss = "" if is_plain else f" ({meaning(digest)})"
    lines = [f"logscout: {digest.verdict}{gloss}", overview(digest)]
    if listed:
        lines += _file_list(digest, root)
    lines += [f"note: {notice}" for notice in digest.notices]
    numbers = {finding.id: number for number, finding in enumerate(digest.findings, start=1)}
    is_ranked = len(digest.findings) > 1 and digest.verdict == "incident"
    if digest.findings:
        lines += [
            "",
            "FINDINGS, likeliest cause first" if is_ranked else "FINDINGS",
        ]
    for finding in digest.findings:
        lines.append(_heading(finding, numbers, digest))
        lines += [f"  values: {'; '.join(finding.values)}"] * bool(finding.values)
        lines += excerpt_lines(finding.excerpts, root, only_file)
    if digest.timeline:
        lines += ["", "TIMELINE"]
    for moment in digest.timeline:
        what = "change" if moment.kind == "change" else f"#{numbers[moment.finding]}"
        lines.append(f"  {moment.when} {what} {moment.service or ''}| {moment.text}")
    if digest.background:
        lines += ["", "BACKGROUND, probably unrelated"]
    for noise in digest.background:
        lines.append(
            f"  {noise.count:,}× {noise.note}, {noise.service or noise.level}| {noise.template}"
        )
    return "\n".join([*lines, "", *omitted_lines(digest.omitted)])


def answer_text(answer: Answer) -> str:
    lines = [answer.title, *(f"note: {notice}" for notice in answer.notices)]
    for group in answer.groups:
        lines += [f"{group.count:,}× {group.title}"] * bool(group.count)
        lines += excerpt_lines(group.excerpts, "")
    return "\n".join([*lines, *omitted_lines(answer.omitted)])


def patterns_text(patterns: Sequence[Pattern], omitted: int = 0) -> str:
    width = max((len(f"{pattern.count:,}") for pattern in patterns), default=0)
    lines = []
    for p in patterns:
        where = " ".join(filter(None, (p.when, p.service)))
        lines.append(f"{p.id} {p.count:>{width},}× {p.level:5} {where}| {p.template}")
    return "\n".join(
        lines + [f"Left out: {omitted:,} patterns; raise --budget or drop it."] * bool(omitted)
    )


def meaning(digest: Digest) -> str:
    """The verdict in words, which promise nothing about what was not read."""
    if digest.mostly_unknown:
        health = "" if digest.verdict == "incident" else ", so this is no sign of health"
        return f"little of these logs was understood{health}"
    if digest.verdict != "clean":
        return VERDICTS[digest.verdict]
    found = "no words of failure" if is_judged_by_words(digest) else VERDICTS["clean"]
    return found + (IN_WHAT_WAS_READ if digest.losses else "")


def is_judged_by_words(digest: Digest) -> bool:
    unstated = sum(file.events for file in digest.understood if "level" in file.missing)
    return digest.kind == "system" and 2 * unstated > sum(f.events for f in digest.understood)


def overview(digest: Digest) -> str:
    counts = (
        (sum(not log.baseline for log in digest.logs), "file"),
        (digest.events, "event"),
        (digest.errors, "error"),
        (digest.pattern_count, "pattern"),
    )
    return ", ".join(plural(*count) for count in counts) + f"; {digest.span}" * bool(digest.span)


def shared_root(digest: Digest) -> str:
    """A long folder that every file lies in, to be named once."""
    names = [log.name.split(os.sep)[:-1] for log in digest.logs if not log.baseline]
    shared = itertools.takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False))
    root = "".join(parts[0] + os.sep for parts in shared)
    return root if len(root) >= MIN_ROOT_CHARS else ""


def excerpt_lines(excerpts: Iterable[Excerpt], root: str, file: str | None = None) -> Iterator[str]:
    """Each file is named where it changes, but for `file`, which the reader knows already."""
    for excerpt in excerpts:
        if excerpt.file != file:
            file = excerpt.file
            yield f"  {file.removeprefix(root)}"
        mark = {"hit": ">", "change": "*"}.get(excerpt.role, " ")
        yield f" {mark}{excerpt.line}| {excerpt.text}"


def omitted_lines(omitted: Omitted) -> list[str]:
    counts = (
        (omitted.lines, "line"),
        (omitted.findings, "finding"),
        (omitted.background, "background pattern"),
    )
    parts = [plural(*count) for count in counts if count[0]]
    if not parts:
        return []
    return [
        f"Left out: {', '.join(parts)}." + " See:" * bool(omitted.commands),
        *(f"  {c}" for c in omitted.commands),
    ]


def _file_list(digest: Digest, root: str) -> list[str]:
    names = [log.name.removeprefix(root) for log in digest.logs if not log.baseline]
    if len(names) == 1:
        return [f"file: {root}{names[0]}"]
    listed: list[str] = []
    while names and len(", ".join([*listed, names[0]])) <= FILE_LIST_CHARS:
        listed.append(names.pop(0))
    listed += [f"{len(names):,} more"] * bool(names)
    return [f"{'in ' + root if root else 'files'}: {', '.join(listed)}"]


def _heading(finding: Finding, numbers: dict[str, int], digest: Digest) -> str:
    why = "; ".join(finding.why)
    repeats = f"{finding.count:,}×" if finding.count > 1 else ""
    if digest.kind == "build":
        return f"#{numbers[finding.id]} {why} {repeats}".rstrip()
    effect = f"effect of #{numbers[finding.follows]}" if finding.follows else ""
    facts = ", ".join(filter(None, (finding.service, repeats, finding.when, effect)))
    return f"#{numbers[finding.id]} [{finding.id}] {facts}: {why}"
