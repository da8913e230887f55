"""Exported events as JSON lines or Parquet."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from logscout.files import replacing
from logscout.model import LogscoutError

GROUP_BYTES = 1 << 20  # Of text. Each string takes 16 bytes more.
_MILLISECONDS = pl.Series([f"{count:03}Z" for count in range(1000)])


def json_lines(events: pl.DataFrame) -> str:
    return _with_time_as_text(events).write_ndjson()


def _with_time_as_text(events: pl.DataFrame) -> pl.DataFrame:
    """Formatting is slow, so it is done once for each second."""
    if events["time"].null_count() == len(events):
        return events
    seconds = events["time"].dt.truncate("1s")
    distinct = seconds.unique()
    whole = seconds.replace_strict(
        distinct, distinct.dt.strftime("%Y-%m-%dT%H:%M:%S."), return_dtype=pl.String
    )
    return events.with_columns(time=whole + _MILLISECONDS.gather(events["time"].dt.millisecond()))


def write_events(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(frames)
    every = itertools.chain([first], frames)
    with replacing(path) as file:
        if path.suffix.lower() != ".parquet":
            for frame in every:
                _with_time_as_text(frame).write_ndjson(file)
            return
        # A row group is held in memory until it is whole.
        rows = min(
            max(GROUP_BYTES * len(first) // max(int(first.estimated_size()), 1), 1000), 100_000
        )
        try:
            register_io_source(lambda *_: every, schema=first.schema).sink_parquet(
                file, row_group_size=rows
            )
        except pl.exceptions.PolarsError as error:
            raise LogscoutError(
                f"{path}: cannot be written ({str(error).splitlines()[0]})"
            ) from error
