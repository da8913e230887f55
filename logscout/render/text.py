"""Plain text: what a pipe, a model or another agent reads, and what budgets are measured in.

Every line of log text stands behind its line number and a bar, so it cannot pass for logscout's.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from logscout.model import Answer, Digest, Excerpt, Finding, Omitted, Pattern, plural
from logscout.render.episodes import course, facts_of, other_episodes
from logscout.render.names import shared_root, short_name

VERDICTS = {
    "incident": "something failed or changed for the worse",
    "steady": "there are errors, but nothing began or got worse",
    "clean": "no sign of failure",
}
IN_WHAT_WAS_READ = " in what could be read"
NOT_UNDERSTOOD, NOT_READ, ASSUMED = "Little understood", "Not read in full", "Assumed"
FILE_LIST_CHARS = 150
MARKS = {"hit": ">", "along": "+", "change": "*", "unusual": "?"}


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
    lines += _episode_lines(digest, numbers, root)
    if digest.findings:
        is_ranked = len(digest.findings) > 1 and digest.verdict == "incident"
        lines += ["", "FINDINGS, likeliest cause first" if is_ranked else "FINDINGS"]
    for finding in digest.findings:
        lines.append(_heading(finding, numbers, digest))
        lines += [f"  values: {'; '.join(finding.values)}"] * bool(finding.values)
        lines += excerpt_lines(finding.excerpts, root, only_file, digest)
    if digest.background:
        lines += ["", "BACKGROUND"]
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


def excerpt_lines(
    excerpts: Iterable[Excerpt], root: str, file: str | None = None, digest: Digest | None = None
) -> Iterator[str]:
    """Each file is named where it changes, but for `file`, which the reader knows already."""
    for excerpt in excerpts:
        if excerpt.file != file:
            file = excerpt.file
            yield f"  {short_name(file, root, digest)}"
        yield f" {MARKS.get(excerpt.role, ' ')}{excerpt.line}| {excerpt.text}"


def omitted_lines(omitted: Omitted) -> list[str]:
    counts = (
        (omitted.lines, "line"),
        (omitted.findings, "finding"),
        (omitted.episodes, "episode"),
        (omitted.background, "background pattern"),
    )
    parts = [plural(*count) for count in counts if count[0]]
    if not parts:
        return []
    return [
        f"Left out: {', '.join(parts)}." + " See:" * bool(omitted.commands),
        *(f"  {c}" for c in omitted.commands),
    ]


def _episode_lines(digest: Digest, numbers: dict[str, int], root: str) -> Iterator[str]:
    for episode in digest.episodes[:1]:
        rivals = " or ".join(f"#{numbers[finding]}" for finding in episode.candidates)
        doubt = f", {rivals}" if len(episode.candidates) > 1 else ""
        yield from ("", f"EPISODE {course(episode)}; cause: {episode.confidence} confidence{doubt}")
        yield from (f"  {label}| {text}" for label, text in facts_of(episode))
        if line := episode.recovery:
            yield f"  as it ended, {short_name(line.file, root, digest)}:{line.line}| {line.text}"
    for when, number, what in other_episodes(digest):
        yield f"  other episode, {when}" + (f": #{number}" if number else f"| {what}")


def explanation(digest: Digest) -> str:
    """Each finding's score and the features that make it up. It is outside the budget."""
    lines = ["SCORES, which compare within an episode"]
    for number, finding in enumerate(digest.findings, start=1):
        features = ", ".join(f"{name} {worth:+.2f}" for name, worth in finding.features)
        lines.append(
            f"#{number} [{finding.id}] {finding.score:.2f}" + f" = {features}" * bool(features)
        )
    return "\n".join(lines if digest.findings else ["SCORES: there are no findings"])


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
    for episode in digest.episodes[:1] if not effect and numbers[finding.id] > 1 else ():
        effect = "also" if finding.id in episode.findings else "outside the episode"
    facts = ", ".join(filter(None, (finding.service, repeats, finding.when, effect)))
    return f"#{numbers[finding.id]} [{finding.id}] {facts}: {why}"
