"""GitHub-flavoured Markdown, for a pull request comment or a job summary.

Log text stands only in code spans and fences, where nothing links, loads or mentions anyone. No
finding is called #1 here, because GitHub would link that to an issue.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from logscout.model import Conclusion, Digest
from logscout.render.episodes import course, facts_of, other_episodes
from logscout.render.names import shared_root
from logscout.render.text import excerpt_lines, meaning, overview
from logscout.render.view_model import (
    FindingView,
    ViewModel,
    cleaned,
    labelled_losses,
    left_out,
    plain,
    remarks,
    require_redacted,
    view_of,
)

# Code that a model marked itself, and words that GitHub would turn into links or mentions.
_VERBATIM = re.compile(r"(?i)((?:`[^`]+`|[^\s`]*(?:@|#\d|gh-\d|://|www\.)[^\s`]*)+)")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=[a-z]\w*:)")


def report(digest: Digest, conclusion: Conclusion | None = None) -> str:
    require_redacted(digest)
    view = view_of(digest)
    blocks = [
        f"## logscout: {digest.verdict}",
        f"{meaning(digest).capitalize()}. {_prose(overview(digest))}.",
        _bullets(f"{label}: {_code(loss)}" for label, loss in labelled_losses(digest)),
        _bullets(f"Assumed: {_code(guess)}" for guess in digest.assumptions),
        *(_diagnosis(cleaned(conclusion)) if conclusion else _lead(view)),
        *_section("Episode", _bullets(_episodes(digest))),
        *_section("Timeline", _bullets(_steps(view))),
        *["### Findings"] * bool(view.findings),
        *(_finding(told, shared_root(digest)) for told in view.findings),
    ]
    if digest.background:
        noise = (
            f"{p.count:,}× {p.note}, {p.service or p.level}| {plain(p.template)}"
            for p in digest.background
        )
        blocks.append(_details("Background", [_fence(noise)]))
    blocks += [_bullets(f"Note: {_code(notice)}" for notice in remarks(digest))]
    blocks += [left_out(digest.omitted)]
    blocks += [_fence(digest.omitted.commands)] * bool(digest.omitted.commands)
    return "\n\n".join(filter(None, blocks))


def _lead(view: ViewModel) -> Iterator[str]:
    for first in view.findings[:1]:
        where = f" in {_code(first.service)}" * bool(first.service)
        sure = f" ({view.confidence})" if view.confidence else ""
        yield f"**{view.lead}**{sure}{where}, at {_code(f'{first.hit.file}:{first.hit.line}')}:"
        yield _fence([first.headline])


def _diagnosis(conclusion: Conclusion) -> Iterator[str]:
    yield f"**Diagnosis:** {_prose(conclusion.cause)}"
    yield _prose(f"Confidence: {conclusion.confidence}; {conclusion.source}")
    yield from _section("Chain", _bullets(map(_prose, conclusion.chain), "1."))
    evidence = (
        f"{_code(f'{c.file}:{c.line}')}{' **not verified**' * (not c.verified)} {_prose(c.shows)}"
        f"<br>{_code(c.quote)}"
        for c in conclusion.citations
    )
    yield from _section("Evidence", _bullets(evidence))
    yield from _section("Ruled out", _bullets(map(_prose, conclusion.ruled_out)))
    yield from _section("Check next", _bullets(map(_prose, conclusion.next_checks), "1."))
    yield _prose(conclusion.usage)


def _episodes(digest: Digest) -> Iterator[str]:
    for episode in digest.episodes[:1]:
        yield _prose(course(episode))
        yield from (f"{label}: {_code(text)}" for label, text in facts_of(episode))
        if episode.recovery:
            yield f"as it ended: {_code(episode.recovery.text)}"
    for when, _, what in other_episodes(digest):
        yield f"other episode, {_prose(when)}: {_code(plain(what))}"


def _steps(view: ViewModel) -> Iterator[str]:
    for step in view.chain:
        what = "change" if step.moment.kind == "change" else f"**finding {step.number}**"
        where = f" in {_code(step.service)}" * bool(step.service)
        yield f"{_prose(step.moment.when)} {what}{where}: {_code(step.text)}"


def _finding(told: FindingView, root: str) -> str:
    effect = f"effect of finding {told.effect_of}" if told.effect_of else ""
    facts = "; ".join(filter(None, (effect, told.reasons)))
    title = html.escape(f"{told.service}: " * bool(told.service) + told.headline)
    body = [
        _prose(facts),
        _bullets(f"Values: {_code(values)}" for values in told.finding.values),
        _fence(excerpt_lines(told.finding.excerpts, root)),
    ]
    return _details(f"{told.number}. <code>{title}</code>", body, opened=told.number == 1)


def _details(summary: str, body: Sequence[str], opened: bool = False) -> str:
    head = f"<details{' open' * opened}><summary>{summary}</summary>"
    return "\n\n".join(filter(None, (head, *body, "</details>")))


def _section(title: str, body: str) -> list[str]:
    return [f"### {title}", body] if body else []


def _bullets(items: Iterable[str], mark: str = "-") -> str:
    return "\n".join(f"{mark} {item}" for item in items)


def _prose(text: str) -> str:
    parts = _VERBATIM.split(" ".join(text.split()))
    return "".join(
        _code(part.replace("`", "")) if index % 2 else _SYNTAX.sub(r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def _code(text: str) -> str:
    text = " ".join(text.split()) or " "
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fence(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    ticks = _ticks(text, 3)
    return f"{ticks}text\n{text}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    """More backticks than any run in the text, which therefore cannot close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
