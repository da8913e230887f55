"""Finds which of a record's members has a role: by a known name, or else by how its name ends."""

from __future__ import annotations

import functools
import re

from logscout.parse.members import Members, names, plain_name
from logscout.parse.record import EMPTY, Role
from logscout.rules.loader import builtin_rules

_NOT_SERILOG = {"x": "x_", "X": "x_"}  # Only its "@x" is a trace.
_ROLES = (
    *(Role.INSTANCE, Role.SERVICE, Role.STREAM, Role.TRACE, Role.SPAN),
    *(Role.STATUS, Role.METHOD, Role.ROUTE, Role.REASON),
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Lookup:
    """The members that hold something, by plain name. What is taken is no field."""

    def __init__(self, members: Members) -> None:
        self.members = members
        self.taken: set[int] = set()
        self.places: dict[str, int] = {}
        for index, (key, value) in enumerate(members):
            if value not in EMPTY:
                # journald's _MESSAGE-like twins and repeated columns must not replace the first.
                self.places.setdefault(_NOT_SERILOG.get(key) or plain_name(key), index)
        self.names = frozenset(self.places)  # Taken or not.

    def __getitem__(self, name: str) -> str:
        return self.members[self.places[name]][1] if name in self.places else ""

    def written(self, name: str) -> str:
        """A name as the record spells it."""
        return self.members[self.places[name]][0]

    def having(self, role: str) -> list[str]:
        """The names for a role that this record has, likeliest first."""
        order = _order_of(role)
        return sorted(filter(order.__contains__, self.places), key=order.__getitem__)

    def like(self, role: str) -> list[str]:
        """The names that only end like one for the role, such as meta.eventTime, in their order."""
        return [
            name for name, at in self.places.items() if role in roles_by_ending(self.members[at][0])
        ]

    def first(self, role: str) -> str:
        return next((self[name] for name in self.having(role)), "")

    def take(self, name: str) -> str:
        value = self[name]
        self.taken.add(self.places.pop(name, -1))
        return value


@functools.lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    return next((role for role in _ROLES if plain_name(name) in _order_of(role)), Role.NAMED)


@functools.lru_cache(maxsize=4096)
def roles_by_ending(name: str) -> frozenset[str]:
    words = [word.lower() for word in _WORD.findall(name)]
    endings = {"".join(words[start:]) for start in range(len(words))}
    return frozenset(
        role
        for role, facts in builtin_rules().tables["endings"].items()
        if endings.intersection(facts["ends"]) and not set(words).intersection(facts["never"])
    )


@functools.cache
def _order_of(role: str) -> dict[str, int]:
    return {name: place for place, name in enumerate(names(role))}
