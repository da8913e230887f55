"""Exported events as JSON lines or Parquet."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from logscout.files import replacing
from logscout.model import LogscoutError


def json_lines(events: pl.DataFrame) -> str:
    return events.with_columns(pl.col("time").dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ")).write_ndjson()


def write_events(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(frames)
    every = itertools.chain([first], frames)
    with replacing(path) as file:
        if path.suffix.lower() != ".parquet":
            file.writelines(json_lines(frame).encode() for frame in every)
            return
        try:
            register_io_source(lambda *_: every, schema=first.schema).sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise LogscoutError(
                f"{path}: cannot be written ({str(error).splitlines()[0]})"
            ) from error
