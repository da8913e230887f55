"""One investigation: what its model was shown, what it asked, and the handoff at the end."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from logscout.api import Logs
from logscout.evidence.redact import one_line
from logscout.investigate.citations import Shown
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.handoff.format import FORMAT, Handoff, settings_of
from logscout.investigate.handoff.next_steps import next_commands
from logscout.investigate.handoff.resume import Earlier
from logscout.investigate.handoff.saving import save
from logscout.investigate.prompt import fence, scrub
from logscout.investigate.summary import conclusion_of, summary_text
from logscout.investigate.usage import Usage
from logscout.model import Conclusion, Digest, LogscoutError, Moment, ScanOptions
from logscout.render.text import answer_text, digest_text, overview
from logscout.tokens import CHARS_PER_TOKEN, estimate_tokens
from logscout.tools import find_tool

MAX_QUESTION_CHARS = 2000
MAX_ITEMS = 12
MAX_ITEM_CHARS = 1000
MAX_SOURCE_FILES = 5


@dataclass(frozen=True)
class Investigation:
    summary: str  # A few lines, then the handoff's path and the tokens.
    handoff: Path
    digest: Digest
    usage: Usage
    conclusion: Conclusion
    model: str | None  # None if the result is the offline one.
    failure: str  # Why the model gave no diagnosis, if the offline one stands in for it.


class Session:
    """Everything that a model learns of the logs passes through here, and is remembered."""

    def __init__(self, logs: Logs, question: str = "", earlier: Earlier | None = None) -> None:
        require_redaction(logs.catalog.options)
        if len(question) > MAX_QUESTION_CHARS:
            raise LogscoutError(
                f"the question is over {MAX_QUESTION_CHARS:,} characters: give logs as a PATH"
            )
        self.logs, self.earlier = logs, earlier
        self.digest = logs.digest()
        self.question = one_line(logs.redact.question(question)).strip()
        self.usage = Usage(raw_tokens=round(self.digest.text_bytes / CHARS_PER_TOKEN))
        self.requests: list[object] = []  # Back ends add each one as they send it.
        self._given: list[str] = []
        self._checks: list[str] = []
        self._shown = Shown()
        self._shown.add(e for finding in self.digest.findings for e in finding.excerpts)

    def digest_text(self) -> str:
        return self._give(digest_text(self.digest))

    def follow_up(self, name: str, arguments: Mapping[str, object]) -> str:
        """Run one of the tools. A LogscoutError from here is safe to pass to the model."""
        tool = find_tool(name)
        try:
            answer = tool.call(self.logs, arguments)
        except LogscoutError as error:
            raise LogscoutError(scrub(str(error))) from error
        self._shown.add(e for group in answer.groups for e in group.excerpts)
        self._checks.append(f"{name} {scrub(str(arguments[tool.argument]))}: {answer.title}")
        return self._give(answer_text(answer))

    def check(self, diagnosis: Diagnosis) -> list[str]:
        """What is wrong with the citations, a line each, in words meant for the model."""
        if not diagnosis.evidence and self._needs_evidence(diagnosis):
            return ["no line is cited: cite one, or set confidence to insufficient"]
        return [
            f"{scrub(evidence.file)}:{evidence.line}: {problem}"
            for evidence in diagnosis.evidence[:MAX_ITEMS]
            if (problem := self._shown.problem(evidence))
        ]

    def conclude(
        self,
        diagnosis: Diagnosis,
        model: str | None = "the calling model",
        *,
        handoff: str | os.PathLike[str] | None = None,
        failure: str = "",
    ) -> Investigation:
        """Write the handoff, marking what `check` objects to. `model` is None if none was used."""
        sent: Sequence[object] = self.requests or (self._given if model else [])
        usage = self.usage
        if not usage.calls:
            usage = replace(usage, estimated_tokens=sum(estimate_tokens(str(s)) for s in sent))
        state = self._state(diagnosis, model, usage, failure)
        path = save(state, sent, handoff)
        conclusion = conclusion_of(state, path)
        summary = summary_text(state, conclusion, self.digest)
        return Investigation(summary, path, self.digest, usage, conclusion, model, failure)

    def _give(self, text: str) -> str:
        self._given.append(fence(text))
        return self._given[-1]

    def _needs_evidence(self, diagnosis: Diagnosis) -> bool:
        return diagnosis.confidence != "insufficient" and self.digest.verdict != "clean"

    def _state(
        self, diagnosis: Diagnosis, model: str | None, usage: Usage, failure: str
    ) -> Handoff:
        def said(*items: str) -> tuple[str, ...]:
            return tuple(filter(None, (scrub(i)[:MAX_ITEM_CHARS] for i in items[:MAX_ITEMS])))

        digest, before = self.digest, self.earlier.state if self.earlier else None
        facts = tuple(map(self._shown.fact, diagnosis.evidence[:MAX_ITEMS]))
        confidence = diagnosis.confidence
        if self.check(diagnosis) and confidence != "insufficient":
            partly = confidence == "high" and any(fact.verified for fact in facts)
            confidence = "medium" if partly else "low"
        files = (file for finding in digest.findings[:3] for file in finding.source_files)
        return Handoff(
            format=FORMAT,
            written=datetime.now(UTC).isoformat(timespec="seconds"),
            directory=os.getcwd(),
            question=self.question,
            verdict=digest.verdict,
            scope=overview(digest),
            model=model and scrub(model),
            failure=failure,
            cause="".join(said(diagnosis.cause)),
            confidence=confidence,
            chain=said(*diagnosis.chain),
            evidence=facts,
            guesses=said(*diagnosis.guesses),
            timeline=digest.timeline or _short_timeline(digest),
            ruled_out=_merged(said(*diagnosis.ruled_out), before.ruled_out if before else ()),
            checks=_merged(tuple(self._checks), before.checks if before else ()),
            open_questions=said(*diagnosis.open_questions),
            notices=digest.notices,
            losses=digest.losses,
            assumptions=digest.assumptions,
            commands=next_commands(self.logs, digest, facts),
            suggested_commands=said(*diagnosis.next_checks),
            source_files=tuple(dict.fromkeys(files))[:MAX_SOURCE_FILES],
            logs=digest.logs,
            paths=self.logs.catalog.paths,
            settings=settings_of(self.logs.catalog.options),
            usage=usage,
            continues=str(self.earlier.path) if self.earlier else None,
            earlier_cause=before.cause if before else None,
            notes=self.earlier.notes if self.earlier else (),
        )


def require_redaction(options: ScanOptions) -> None:
    if not options.redact:
        raise LogscoutError(
            "--no-redact is refused here, since a handoff is written for a model to read:"
            " use it with scan or show"
        )


def _short_timeline(digest: Digest) -> tuple[Moment, ...]:
    """A digest spends no tokens on a very short timeline, but a handoff needs one."""
    moments = []
    for f in digest.findings[:1] if digest.kind == "system" else ():
        moments += [
            Moment("before", "change", None, e.text, e.file, e.line, f.id)
            for e in f.excerpts
            if e.role == "change"
        ]
        moments += [
            Moment(f.when, "failure", f.service, f.template, e.file, e.line, f.id)
            for e in f.excerpts
            if e.role == "hit"
        ][:1]
    return tuple(moments)


def _merged(fresh: tuple[str, ...], kept: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*kept, *fresh)))
