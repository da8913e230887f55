"""Styled lines for a terminal.

Text is only ever put in Text objects, so Rich never reads it as markup. Log text keeps the
terminal's own foreground, which is legible in every theme, and only marks have colour. Whatever a
colour says, a mark or a word says too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from logscout.evidence.clip import clip
from logscout.model import Answer, Conclusion, Digest, Excerpt, Finding, Omitted, Pattern, plural
from logscout.render.episodes import course, facts_of, other_episodes
from logscout.render.names import shared_root
from logscout.render.text import MARKS, meaning, overview
from logscout.render.view_model import (
    RULE,
    FindingView,
    TimelineEntry,
    ViewModel,
    cleaned,
    left_out,
    plain,
    view_of,
    windows,
)

Lines = Iterator[Text]

BADGES = {"incident": "red", "steady": "magenta", "clean": "green"}
FAILURE, CHANGE = "bold red", "bold cyan"
# The styles of the gutter and of the text.
ROLES = {
    "hit": (FAILURE, "bold"),
    "along": (FAILURE, ""),
    "change": (CHANGE, "italic"),
    "unusual": (CHANGE, ""),
}
LEVELS = {"fatal": FAILURE, "error": "red", "warn": "magenta", "debug": "dim"}
BARS = "·▁▂▃▄▅▆▇█"
STEP_CHARS = 100
MIN_TEXT_CELLS = 20
INDENT = "   "


class Terminal:
    """Each view yields lines that fit the console, except commands, which must paste whole."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def digest(self, digest: Digest) -> Lines:
        view, root = view_of(digest), shared_root(digest)
        lines = [*self._summary(digest, view), *self._detail(digest, view, root)]
        yield from lines
        for first in view.findings[:1]:
            recap = Text.assemble(f"{view.lead}: ", _headline(first))
            yield from self._recap(len(lines), _badge(digest), recap)

    def answer(self, answer: Answer) -> Lines:
        yield from self._hang("", Text(answer.title, "bold"))
        yield from self._notices(answer.notices)
        for group in answer.groups:
            if group.count:
                yield Text()
                yield from self._hang(
                    "", Text.assemble((f"{group.count:,}× ", "bold"), group.title)
                )
            yield from self._excerpts(group.excerpts, "", gaps=False)
        yield from self._omitted(answer.omitted)

    def patterns(self, patterns: Sequence[Pattern], omitted: int = 0) -> Lines:
        digits = max((len(f"{pattern.count:,}") for pattern in patterns), default=0)
        for pattern in patterns:
            lead = Text.assemble(
                (f"{pattern.count:>{digits},}× ", "bold"),
                (f"{pattern.level:6}", LEVELS.get(pattern.level, "")),
            )
            yield from self._hang(lead, Text(plain(pattern.template)))
            facts = "  ".join(filter(None, (pattern.id, pattern.service, pattern.when)))
            yield from self._hang(" " * lead.cell_len, Text(facts, "dim"))
        if omitted:
            yield Text(f"Left out: {plural(omitted, 'pattern')}; raise --budget or drop it.")

    def conclusion(self, conclusion: Conclusion) -> Lines:
        badge = Text.assemble((" DIAGNOSIS ", "bold reverse"), " ")
        conclusion = cleaned(conclusion)
        cause = Text(conclusion.cause, "bold")
        lines = [
            *self._hang(badge, Text(f"confidence: {conclusion.confidence}; {conclusion.source}")),
            *self._hang(INDENT, cause),
            *(line for text in conclusion.caveats for line in self._hang(INDENT, Text(text))),
            *self._grounds(conclusion),
        ]
        yield from lines
        yield from self._recap(len(lines), badge, cause)

    def _recap(self, height: int, badge: Text, text: Text) -> Lines:
        """Once the top has scrolled away, the last lines are the ones in view."""
        if height >= self._console.height:
            yield from (Text(), *self._hang(badge, text))

    def _grounds(self, conclusion: Conclusion) -> Lines:
        yield from self._list("Chain", conclusion.chain, numbered=True)
        yield from self._heading("Evidence") if conclusion.citations else ()
        for citation in conclusion.citations:
            doubt = "" if citation.verified else "  NOT VERIFIED"
            yield from self._hang(f"{INDENT}- ", Text.assemble(citation.shows, (doubt, FAILURE)))
            yield Text.assemble(f"{INDENT}  ", (f"{citation.file}:{citation.line}", "underline"))
            for line in self._wrap(Text(citation.quote), len(INDENT) + 4):
                yield Text.assemble((f"{INDENT}  │ ", "dim"), line)
        yield from self._list("Ruled out", conclusion.ruled_out, style="dim")
        yield from self._heading("Check next") if conclusion.next_checks else ()
        yield from (Text(f"{INDENT}- {check}") for check in conclusion.next_checks)
        yield Text()
        if conclusion.handoff:
            yield Text.assemble(("Handoff: ", "bold"), conclusion.handoff)
        if conclusion.usage:
            yield from self._hang("", Text(conclusion.usage, "dim"))

    def _summary(self, digest: Digest, view: ViewModel) -> Lines:
        yield from self._hang(_badge(digest), Text(meaning(digest)))
        totals = overview(digest)
        if len(totals) > self._console.width:
            totals = totals.replace("; ", "\n")
        yield from self._hang("", Text(totals, "dim"))
        yield from self._notices(digest.notices)
        yield from self._episodes(digest)
        for first in view.findings[:1]:
            yield from self._heading(view.lead, view.confidence)
            yield from self._hang(INDENT, _headline(first))
            yield from self._hang(INDENT, Text(first.reasons))
            for change in view.changes:
                yield from self._hang(Text(f"{INDENT}after ", CHANGE), Text(change.text))
            yield Text.assemble(INDENT, (f"{first.hit.file}:{first.hit.line}", "underline"))
        if view.chain:
            yield from self._heading("Chain", "in time order")
            yield from self._chain(view.chain)

    def _episodes(self, digest: Digest) -> Lines:
        for episode in digest.episodes[:1]:
            yield from self._heading("Episode", course(episode))
            for label, text in facts_of(episode):
                yield from self._hang(f"{INDENT}{label}: ", Text(text))
            if episode.recovery:
                yield from self._hang(f"{INDENT}as it ended: ", Text(episode.recovery.text))
        for when, _, what in other_episodes(digest):
            yield from self._hang(f"{INDENT}other: ", Text(f"{when}: {plain(what)}", "dim"))

    def _chain(self, chain: Sequence[TimelineEntry]) -> Lines:
        times = max(len(step.moment.when) for step in chain)
        for step in chain:
            change = step.moment.kind == "change"
            tag = ("change ", CHANGE) if change else (f"#{step.number:<6}", FAILURE)
            text = (clip(step.text, STEP_CHARS), "bold" if step.number == 1 and not change else "")
            yield from self._hang(
                Text.assemble(f"{INDENT}{step.moment.when:{times}} ", tag),
                Text.assemble(f"{step.service}: " * bool(step.service), text),
            )

    def _detail(self, digest: Digest, view: ViewModel, root: str) -> Lines:
        named = len(digest.logs) > 1
        if view.findings:
            onsets = any(finding.onset is not None for finding in digest.findings)
            notes = ["| marks the onset"] * onsets + [f"files are in {root}"] * bool(root and named)
            yield from self._heading("Findings", "; ".join(notes))
        for told in view.findings:
            yield from [Text()] * (told.number > 1)
            yield from self._hang(Text(f"{f'#{told.number}':2} ", FAILURE), _headline(told))
            effect = f"effect of #{told.effect_of}" if told.effect_of else ""
            facts = Text("; ".join(filter(None, (effect, told.reasons))))
            facts.append(f" [{told.finding.id}]" * (digest.kind == "system"), "dim")
            yield from self._hang(INDENT, facts)
            for values in told.finding.values:
                yield from self._hang(f"{INDENT}values: ", Text(values))
            yield from self._trend(told.finding, digest.slice_labels)
            yield from self._excerpts(told.finding.excerpts, root, named)
        yield from self._heading("Background") if digest.background else ()
        digits = max((len(f"{noise.count:,}") for noise in digest.background), default=0)
        for noise in digest.background:
            text = f"{noise.service or noise.level}: {plain(noise.template)} ({noise.note})"
            lead = Text(f"{INDENT}{noise.count:>{digits},}× ", "dim")
            yield from self._hang(lead, Text(text, "dim"))
        yield from self._omitted(digest.omitted)

    def _heading(self, title: str, note: str = "") -> Lines:
        yield Text()
        yield from self._hang(Text(f"{title.upper()}  ", "bold"), Text(note, "dim"))

    def _trend(self, finding: Finding, labels: Sequence[str]) -> Lines:
        if len(finding.trend) < 2 or not any(finding.trend):
            return
        room = self._console.width - len(INDENT) - 1
        ends = (f"{labels[0]} ", f" {labels[-1]}")
        if len(finding.trend) + len("".join(ends)) > room:
            ends = ("", "")
        bars = sparkline(finding.trend, finding.onset, room)
        yield Text.assemble(INDENT, (ends[0], "dim"), bars, (ends[1], "dim"))

    def _excerpts(
        self, excerpts: Iterable[Excerpt], root: str, named: bool = True, gaps: bool = True
    ) -> Lines:
        found = list(windows(excerpts, gaps))
        digits = max((window.digits for window in found), default=0)
        for window in found:
            if named:
                yield Text.assemble(INDENT, (window.file.removeprefix(root), "underline"))
            for excerpt in window.lines:
                if excerpt is None:
                    yield Text(f"{INDENT}{'⋮':>{digits}}", "dim")
                    continue
                gutter, style = ROLES.get(excerpt.role, ("dim", ""))
                lead = Text(f" {MARKS.get(excerpt.role, ' ')} {excerpt.line:>{digits}}", gutter)
                text, indent = excerpt.text, len(lead) + 3
                if len(text) + indent > self._console.width:
                    text = RULE.sub(r"\1\1\1…", text)
                for row, line in enumerate(self._wrap(Text(text, style), indent)):
                    yield Text.assemble(" " * len(lead) if row else lead, (" │ ", "dim"), line)

    def _list(
        self, title: str, items: Sequence[str], numbered: bool = False, style: str = ""
    ) -> Lines:
        yield from self._heading(title) if items else ()
        for number, item in enumerate(items, start=1):
            lead = f"{INDENT}{number}. " if numbered else f"{INDENT}- "
            yield from self._hang(Text(lead, style), Text(item, style))

    def _notices(self, notices: Iterable[str]) -> Lines:
        for notice in notices:
            yield from self._hang("note: ", Text(notice))

    def _omitted(self, omitted: Omitted) -> Lines:
        if summary := left_out(omitted):
            yield from (Text(), *self._hang("", Text(summary + " See:" * bool(omitted.commands))))
            yield from (Text(INDENT + command) for command in omitted.commands)

    def _hang(self, lead: Text | str, text: Text) -> Lines:
        """The text wrapped beside its lead, or under it where that leaves too little room."""
        indent = cell_len(str(lead))
        if self._console.width - indent < MIN_TEXT_CELLS:
            yield Text.assemble(lead)
            lead, indent = INDENT * 2, len(INDENT) * 2
        for row, line in enumerate(self._wrap(text, indent)):
            yield Text.assemble(" " * indent if row else lead, line)

    def _wrap(self, text: Text, indent: int) -> Iterable[Text]:
        width = max(self._console.width - indent, 2)
        return text.wrap(self._console, width, overflow="fold", tab_size=4)


def sparkline(trend: Sequence[int], onset: int | None, room: int) -> Text:
    """The mark stands between the bars, so it holds where a font draws them two cells wide."""
    step = math.ceil(len(trend) / max(room, 1))
    peaks = [max(trend[at : at + step]) for at in range(0, len(trend), step)]
    top, line = max(*peaks, 1), Text()
    for at, count in enumerate(peaks):
        if onset is not None and at == onset // step:
            line.append("|", "bold")
        after = onset is not None and at >= onset // step
        style = "dim" if not count else "red" if after else ""
        line.append(BARS[math.ceil(count / top * (len(BARS) - 1))], style)
    return line


def _badge(digest: Digest) -> Text:
    style = f"bold reverse {BADGES[digest.verdict]}"
    return Text.assemble((f" {digest.verdict.upper()} ", style), " ")


def _headline(told: FindingView) -> Text:
    return Text.assemble(f"{told.service}: " * bool(told.service), (told.headline, "bold"))
