"""The words for an episode, which every view shares."""

from __future__ import annotations

from collections.abc import Iterator

from logscout.model import Digest, Episode, Impact, Scope, plural

STATES = {
    "ongoing": "still going on at the end",
    "recovered": "recovered",
    "unknown": "end unknown",
}


def course(episode: Episode) -> str:
    when = episode.when if episode.end or not episode.when else f"from {episode.when}"
    return ", ".join(filter(None, (when, STATES[episode.state])))


def impact_in_words(impact: Impact) -> str:
    what = " ".join(filter(None, (impact.what, impact.service and f"in {impact.service}")))
    if impact.what == "events" and impact.failed == impact.of:
        return plural(impact.failed, "failure") + what.removeprefix(impact.what)
    shares = [_percent(impact.failed / max(impact.of, 1))]
    if impact.usual is not None:
        shares.append(f"{_percent(impact.usual) if impact.usual else 'none'} at other times")
    total = f"about {impact.of:,}" if impact.estimated else f"{impact.of:,}"
    return f"{impact.failed:,} of {total} {what} failed ({'; '.join(shares)})"


def scope_in_words(part: Scope) -> str:
    return (
        f"{part.field}={part.value} ({part.failing:.0%} of failures, {part.others:.0%} of the rest)"
    )


def facts_of(episode: Episode) -> Iterator[tuple[str, str]]:
    """A label and its text, which may hold a log's words."""
    if episode.impact:
        yield "impact", impact_in_words(episode.impact)
    if episode.scope:
        yield "confined to", ", ".join(map(scope_in_words, episode.scope))


def other_episodes(digest: Digest) -> Iterator[tuple[str, int | None, str]]:
    """Each one's course, the number of its first finding if that is shown, and what it was."""
    numbers = {finding.id: number for number, finding in enumerate(digest.findings, start=1)}
    for episode in digest.episodes[1:]:
        failed = f", {episode.impact.failed:,} failed" if episode.impact else ""
        yield course(episode) + failed, numbers.get("".join(episode.findings[:1])), episode.what


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share * 100:.2g}%" if share >= 1e-4 else "0.0%"
