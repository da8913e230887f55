"""Finds the lines that a GitHub Actions download holds twice, in an archive or unpacked.

`0_build.txt` is a whole job, and `build/3_Run tests.txt` one of its steps again. The two are
stamped apart, so lines are compared without their stamps.
"""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from logscout import cache
from logscout.read.chunks import chunks_of
from logscout.read.sources.source import Source

STEP_BYTES = 1 << 20
_JOB = re.compile(r"-?\d+_(?P<job>.+)\.txt")
_STEP = re.compile(r"(?P<number>\d+)_.*\.txt|system\.txt")
# After a newline. A long log starts each of its pages with a byte order mark.
_STAMP = re.compile(rb"\n(?:\xef\xbb\xbf)?(?:\d{4}-\d\d-\d\dT[\d:.]+Z ?)?")


def steps_in_jobs(sources: Sequence[Source]) -> Iterator[tuple[Source, Source, int, bool]]:
    """Each step, its job, how many of its first lines the job holds, and whether that is all."""
    jobs: dict[str, list[Source]] = defaultdict(list)
    steps: dict[str, list[tuple[int, Source]]] = defaultdict(list)
    for source in sources:
        folder, name = os.path.split(source.path)
        if match := _JOB.fullmatch(name):
            jobs[os.path.join(folder, match["job"].strip())].append(source)
        if match := _STEP.fullmatch(name):
            steps[folder.strip()].append((int(match["number"] or -1), source))
    for folder in sorted(jobs.keys() & steps.keys()):
        job = max(jobs[folder], key=lambda source: source.size)
        ordered = [step for _, step in sorted(steps[folder], key=lambda pair: pair[0])]
        for step, (lines, whole) in zip(ordered, _remembered(job, ordered), strict=True):
            if lines:
                yield step, job, lines, whole


def _remembered(job: Source, steps: list[Source]) -> list[tuple[int, bool]]:
    if job.size <= STEP_BYTES:
        return list(_compare(job, steps))
    key = cache.key_for("steps", [source.identity() for source in (job, *steps)])
    if not (known := cache.recall(key)):
        cache.remember(key, known := json.dumps(list(_compare(job, steps))).encode())
    return [(lines, whole) for lines, whole in json.loads(known)]


def _compare(job: Source, steps: list[Source]) -> Iterator[tuple[int, bool]]:
    """Steps come in order, so the job is read once unless one is missing or out of its place."""
    rest = _lines(job)
    for step in steps:
        count, whole = _found_in(rest, step)
        if not whole:
            count, whole = _found_in(rest := _lines(job), step)
        yield count, whole


def _found_in(job_lines: Iterator[bytes], step: Source) -> tuple[int, bool]:
    count = 0
    for line in _lines(step):
        # Looking for it uses up the job's lines as far as where it stands.
        if line and line not in job_lines:
            return count, False
        count += 1
    return count, True


def _lines(source: Source) -> Iterator[bytes]:
    for chunk in chunks_of(source, STEP_BYTES):
        text = b"\n" + chunk.read().own.replace(b"\r\n", b"\n")
        yield from _STAMP.split(text)[1:-1]
