"""What holds for any input. Seeded, so that a failure can be had again."""

import random
import string
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from making import chatter, events, plain, quoted, stamp, write
from places import SAMPLES
from test_events import TRACES
from test_formats import ERRORS

import logscout
from logscout.scan import rare_words
from logscout.summary import aggregator

SEEDED = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
KNOWN_LINES = [line for line, *_ in ERRORS.values()] + plain(chatter(20))
BLOCKS = [[line] for line in KNOWN_LINES] + [lines for lines, _ in TRACES.values()]
FRAGMENTS = [
    *(line.encode() for line in KNOWN_LINES[::3]),
    *(bytes([b]) for b in b'\n\n\r\0\x1b"{}[],;\\\xff\xe3 9:'),
    b"time,message\n",
    b'{"msg":',
]


@SEEDED
@given(st.one_of(st.binary(), st.lists(st.sampled_from(FRAGMENTS), max_size=60).map(b"".join)))
def test_any_bytes_give_a_digest_or_a_clear_error(content):
    try:
        shown = logscout.digest_text(logscout.scan(write("x.log", content), budget=500))
    except logscout.LogscoutError as error:
        assert str(error).startswith("x.log: ")
    else:
        assert shown.startswith("logscout: ") and len(shown) <= 1000


@SEEDED
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=40), st.integers(150, 3000))
def test_chunk_size_changes_nothing_and_every_cited_line_is_that_line(blocks, chunk_bytes):
    lines = [line for block in blocks for line in block]
    write("x.log", lines)
    digest = logscout.scan("x.log")
    assert logscout.scan("x.log", chunk_bytes=chunk_bytes, workers=3) == digest
    assert events("x.log", chunk_bytes=chunk_bytes) == events("x.log")
    for excerpt in (excerpt for finding in digest.findings for excerpt in finding.excerpts):
        assert excerpt.text.partition(" … +")[0].split()[-1].strip('"') in lines[excerpt.line - 1]


@pytest.mark.parametrize(
    "case", ["bad-migration", "connection-leak", "silent-worker", "failing-tests"]
)
def test_real_logs_give_one_digest_at_any_chunk_size(case):
    files = sorted((SAMPLES / case).iterdir())
    digest = logscout.scan(files)
    other = logscout.scan(files, chunk_bytes=9001, workers=1)
    assert other == digest
    for excerpt in (excerpt for finding in digest.findings for excerpt in finding.excerpts):
        line = Path(excerpt.file).read_text().split("\n")[excerpt.line - 1]
        last_word = excerpt.text.partition("…")[0].split()[-1].strip('"')
        assert last_word in line or "[redacted-" in excerpt.text


def word_salad(count):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(count)]
    lines = [(n / 10, "INFO", " ".join(rng.choices(words, k=6))) for n in range(count)]
    onset = count / 10 * 0.97
    lines += [(onset - 1, "INFO", "limit changed from plenty to none")]
    return plain(lines + [(onset + n, "ERROR", "quota is spent") for n in range(20)])


@pytest.mark.parametrize(
    "limit",
    [(rare_words, "MAX_SHAPES", 1000), (aggregator, "MAX_VARIANTS", 1000)],
    ids=["crowding", "overflow"],
)
def test_a_rare_late_cause_survives_lines_that_never_repeat(monkeypatch, limit):
    monkeypatch.setattr(*limit)
    digest = logscout.scan(write("x.log", word_salad(8000)), chunk_bytes=150_000)
    assert logscout.scan("x.log", since=stamp(400)).events == 4021
    assert digest.events == 8021 and digest.pattern_count < 1100
    assert "limit changed" in quoted(digest.findings[0]) and "quota is spent" in quoted(
        digest.findings[0]
    )
