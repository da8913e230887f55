"""Reads rule files, and checks a project's own before they are trusted."""

from __future__ import annotations

import functools
import hashlib
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from logscout.model import LogscoutError
from logscout.resources import data_folder
from logscout.rules.rule import BUILTIN_FOLDER, Rule, RuleSet

PROJECT_FILE = "logscout.toml"
FORMAT_VERSION = 1
# Kinds that run a line at a time on `regex`. The rest run in bulk on polars, without lookaround.
LINE_KINDS = frozenset(
    {"format", "date", "telling", "duration", "request", "flow", "result", "repeat"}
    | {"secret", "source_file", "report"}
)
TABLES = frozenset(
    {"fields", "endings", "durations", "levels", "scales", "months", "zones"}
    | {"secret_flags", "secret_words"}
)
# A project cannot redefine what a line's parts are called or replace our rules, only add.
PROJECT_KINDS = frozenset({"format", "noise", "secret", "failure", "benign", "change", "mask"})
_OPTIONS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(
        ("envelope", "unwrap", "indents", "announces", "luhn", "as_written"),
        lambda v: isinstance(v, bool),
    ),
    "level": lambda value: value in ("debug", "info", "warn", "error", "fatal"),
    "looks": lambda value: value in ("word", "text", "random", "opaque"),
    **dict.fromkeys(("replace", "screen", "end", "key"), lambda value: isinstance(value, str)),
    "label": lambda value: bool(regex.fullmatch("[a-z]+", str(value))),
    "unit": lambda value: value in ("s", "ms", "us", "ns"),
    "levels": lambda value: isinstance(value, dict) and _is_texts(list(value.values())),
}
# With these a rule could cut a secret from what marks it, or keep lines from being checked.
_OURS = frozenset({"unwrap", "screen", "end", "key", "as_written", "looks"})


@dataclass(frozen=True, eq=False)
class Rules:
    kinds: dict[str, RuleSet]
    tables: dict[str, dict[str, Any]]
    signature: str  # Differs whenever a project's rules do.

    def __getitem__(self, kind: str) -> RuleSet:
        return self.kinds.get(kind, RuleSet())

    def __hash__(self) -> int:
        return hash(self.signature)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and other.signature == self.signature


@functools.cache
def builtin_rules() -> Rules:
    kinds: dict[str, RuleSet] = {}
    tables: dict[str, dict[str, Any]] = {}
    for path in sorted(data_folder("patterns").glob("*.toml")):
        for key, value in _read_toml(path).items():
            if key in TABLES:
                tables[key] = value
            else:
                kinds[key] = RuleSet(_read_rules(BUILTIN_FOLDER + path.name, key, value))
    return Rules(kinds, tables, "")


def load_rules(folder: Path | None = None) -> Rules:
    """The built-in rules, with those that the nearest logscout.toml names."""
    rules = builtin_rules()
    folder = folder or Path.cwd()
    projects = (parent / PROJECT_FILE for parent in (folder, *folder.parents))
    project = next((path for path in projects if path.is_file()), None)
    if project is None:
        return rules
    kinds, seen = dict(rules.kinds), hashlib.sha256()
    for path in _named_files(project):
        for kind, entries in _read_toml(path).items():
            if kind not in PROJECT_KINDS:
                allowed = ", ".join(sorted(PROJECT_KINDS))
                raise LogscoutError(f"{path}: '{kind}' is not a kind of rule: use {allowed}")
            added = _read_rules(str(path), kind, entries)
            for rule in added:
                if ours := _OURS.intersection(rule.options):
                    raise rule.fault(f"has a bad '{min(ours)}': only built-in rules have that")
                check_rule(kind, rule)
            kinds[kind] = RuleSet(added + kinds.get(kind, RuleSet()).rules)
            seen.update(repr((kind, added)).encode())
    return Rules(kinds, rules.tables, seen.hexdigest())


def check_rule(kind: str, rule: Rule) -> None:
    """Raise unless the rule compiles on its engine and agrees with its own examples."""
    for option, value in rule.options.items():
        if not _OPTIONS.get(option, lambda _: False)(value):
            raise rule.fault(f"has a bad '{option}': see docs/formats.md for a rule's options")
    examples = [*rule.match, *rule.no_match, ""]
    if kind in LINE_KINDS:
        try:
            rule.compiled  # noqa: B018
        except regex.error as error:
            raise rule.fault(f"has a bad pattern: {error}") from None
        found = [rule.hinted(line.lower()) and bool(rule.search(line)) for line in examples]
    else:
        import polars as pl

        try:
            found = pl.Series(examples).str.contains(rule.pattern).to_list()
        except pl.exceptions.PolarsError as error:
            reason = next((s for s in str(error).splitlines() if s.startswith("error:")), "")
            raise rule.fault(f"has a bad pattern: {reason.removeprefix('error: ')}") from None
    for line, matched in zip(rule.match, found, strict=False):
        if not matched:
            raise rule.fault(f"does not match its example {line!r}")
    for line, matched in zip(rule.no_match, found[len(rule.match) :], strict=False):
        if matched:
            raise rule.fault(f"matches its no_match example {line!r}")


def _named_files(project: Path) -> list[Path]:
    settings = _read_toml(project)
    names = settings.pop("rules", [])
    if settings:
        raise LogscoutError(f"{project}: '{min(settings)}' is not a setting: only 'rules' is")
    if not _is_texts(names):
        raise LogscoutError(f"{project}: 'rules' must be a list of file names")
    return [project.parent / name for name in names]


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LogscoutError(f"{path}: cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise LogscoutError(f"{path}: is not valid TOML ({error})") from error
    if content.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise LogscoutError(f"{path}: needs a newer logscout; this one reads version 1")
    return content


def _read_rules(file: str, kind: str, entries: Any) -> tuple[Rule, ...]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise LogscoutError(f"{file}: write each rule under a [[{kind}]] heading")
    rules = []
    for number, entry in enumerate(entries, start=1):
        name, pattern = str(entry.pop("name", f"{kind} {number}")), entry.pop("pattern", None)
        lists = [entry.pop(key, []) for key in ("match", "no_match", "hints")]
        if not isinstance(pattern, str) or not pattern or not all(map(_is_texts, lists)):
            raise LogscoutError(
                f"{file}: rule '{name}' needs a pattern, and lists of text for match and no_match"
            )
        match, no_match, hints = map(tuple, lists)
        rules.append(Rule(name, file, pattern, match, no_match, hints, entry))
    return tuple(rules)


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
