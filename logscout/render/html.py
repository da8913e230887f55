"""One self-contained page, to attach to a ticket.

Jinja escapes every value. The page's policy is a second wall: it allows the one style sheet and
the one script by their hashes, and no request of any kind.
"""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from logscout.evidence.clip import clip
from logscout.model import Activity, Conclusion, Digest, Excerpt, plural
from logscout.render import view_model
from logscout.render.episodes import course, facts_of, other_episodes
from logscout.render.names import shared_root
from logscout.render.text import MARKS, meaning, overview

# These bound the page's size, whatever the size of the logs.
MAX_FILES = 100
TEMPLATE_CHARS = 300
NAME_CHARS = 80
SHORT_LABEL_CHARS = 10
_PLACE = re.compile(r"([\w./~+-]+:\d+)")


class Bar(NamedTuple):
    """In percent of its chart, so that charts stretch with the page and their text does not."""

    x: float
    width: float
    height: float
    slice: int


class Lane(NamedTuple):
    """One service in the chart."""

    row: Activity
    found: Sequence[int]  # Those of its errors that belong to findings.
    findings: tuple[int, ...]


@dataclass(frozen=True)
class Anchors:
    """The ids of the lines that the page shows."""

    first_shown: dict[tuple[str, int], tuple[str, Excerpt]]

    @classmethod
    def of(cls, digest: Digest) -> Anchors:
        found: dict[tuple[str, int], tuple[str, Excerpt]] = {}
        for finding in digest.findings:
            for excerpt in finding.excerpts:
                found.setdefault((excerpt.file, excerpt.line), (f"line-{len(found) + 1}", excerpt))
        return cls(found)

    def at(self, file: str, line: int) -> str | None:
        found = self.first_shown.get((file, line))
        return found[0] if found else None

    def held_by(self, excerpt: Excerpt) -> str | None:
        """One line can give several excerpts, and only the first has its id."""
        anchor, first = self.first_shown[excerpt.file, excerpt.line]
        return anchor if first is excerpt else None

    def within(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text in pieces, each with the id of the line that it names, if it names just one."""
        for piece in _PLACE.split(text):
            named = [
                anchor
                for (file, line), (anchor, _) in self.first_shown.items()
                if f"/{file}:{line}".endswith(f"/{piece}")
            ]
            yield piece, named[0] if len(named) == 1 else None


def page(digest: Digest, conclusion: Conclusion | None = None) -> str:
    view_model.require_redacted(digest)
    loader = PackageLoader("logscout.render")
    jinja = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    root = shared_root(digest)
    jinja.filters.update(
        number="{:,}".format,
        short=lambda name: clip(name.removeprefix(root), NAME_CHARS, 0),
        template=lambda template: clip(view_model.plain(template), TEMPLATE_CHARS),
        plural=plural,
        windows=view_model.windows,
        bars=_bars,
    )
    style, script = (loader.get_source(jinja, name)[0] for name in ("page.css", "page.js"))
    return jinja.get_template("page.html").render(
        digest=digest,
        conclusion=view_model.cleaned(conclusion) if conclusion else None,
        view=view_model.view_of(digest),
        meaning=meaning(digest),
        losses=view_model.labelled_losses(digest),
        remarks=view_model.remarks(digest),
        overview=overview(digest),
        left_out=view_model.left_out(digest.omitted),
        anchors=Anchors.of(digest),
        marks=MARKS,
        course=course,
        facts_of=facts_of,
        other_episodes=other_episodes,
        root=root,
        logs=digest.logs[:MAX_FILES],
        lanes=_lanes(digest),
        ticks=_ticks(digest.slice_labels),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)};"
        " img-src data:; base-uri 'none'; form-action 'none'",
    )


def _lanes(digest: Digest) -> list[Lane]:
    """Services in the order of their findings, and the rest by their errors."""
    lanes = []
    for row in digest.activity:
        own = {
            number: finding
            for number, finding in enumerate(digest.findings, start=1)
            if (finding.service or "log") == row.service
        }
        trends = [f.trend for f in own.values() if f.trend and f.kind == "error"]
        found = [min(errors, sum(t[at] for t in trends)) for at, errors in enumerate(row.errors)]
        lanes.append(Lane(row, found, tuple(own)))
    return sorted(lanes, key=lambda lane: (lane.findings or (math.inf,), -sum(lane.row.errors)))


def _ticks(labels: Sequence[str]) -> list[int]:
    """The slices that the axis names: fewer where each has a date."""
    gaps = 2 if any(len(label) > SHORT_LABEL_CHARS for label in labels) else 4
    return sorted({(len(labels) - 1) * tick // gaps for tick in range(gaps + 1)})


def _bars(counts: Sequence[int], peak: int) -> list[Bar]:
    """A single event keeps a height that can be seen beside a million."""
    width = 100 / len(counts)
    return [
        Bar(round(at * width, 2), round(width * 0.86, 2), round(max(count / peak * 100, 7)), at)
        for at, count in enumerate(counts)
        if count
    ]


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
