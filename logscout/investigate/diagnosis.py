"""What an investigator returns. Its schema goes out with every request, so its words are few."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Confidence = Literal["high", "medium", "low", "insufficient"]


def _drop_titles(schema: dict[str, Any]) -> None:
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        part.pop("default", None)


def _lower(value: object) -> object:
    """The API does not hold a model to an enum's case."""
    return value.lower() if isinstance(value, str) else value


class _Terse(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_extra=_drop_titles)


class Evidence(_Terse):
    file: str
    line: int
    quote: str = Field(description="Short, exact")
    shows: str


class Diagnosis(_Terse):
    cause: str = Field(description="One sentence")
    confidence: Annotated[Confidence, BeforeValidator(_lower)]
    evidence: tuple[Evidence, ...]
    chain: tuple[str, ...] = Field(default=(), description="Effects, in order")
    guesses: tuple[str, ...] = Field(default=(), description="Inferred, not shown")
    ruled_out: tuple[str, ...] = Field(default=(), description="What, and why")
    open_questions: tuple[str, ...] = Field(default=(), description="And what to collect")
    next_checks: tuple[str, ...] = Field(default=(), description="Read-only shell commands")
