"""Writes logs for the tests, and reads results back in a form that is easy to assert on."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

import logscout

START = datetime(2025, 3, 11, 9, 0, tzinfo=UTC)
CHATTER = [
    "served order {n} in {ms}ms",
    "refreshed {n} prices",
    "session opened for account {n}",
    "queued letter {n}",
]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join(f"{line}\n" for line in content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def stamp(seconds):
    return (START + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")[:-6] + "Z"


def chatter(count, span=600, seed=0):
    """Ordinary lines as (seconds, level, message)."""
    rng = random.Random(seed)
    return [
        (
            span * index / count,
            "INFO",
            rng.choice(CHATTER).format(n=rng.randrange(1000, 9999), ms=rng.randrange(5, 15)),
        )
        for index in range(count)
    ]


def at_random(rng, count, start, stop, level, message):
    return [
        (rng.uniform(start, stop), level, message.format(n=rng.randrange(10, 9999)))
        for _ in range(count)
    ]


def plain(events):
    return [f"{stamp(at)} {level} {message}" for at, level, message in sorted(events)]


def events(paths, **options):
    return pl.concat(logscout.Logs(paths, logscout.ScanOptions(**options)).export()).to_dicts()


def text(paths, **options):
    return logscout.digest_text(logscout.scan(paths, **options))


def quoted(finding):
    return "\n".join(excerpt.text for excerpt in finding.excerpts)
