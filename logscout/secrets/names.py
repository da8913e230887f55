"""Finds the names that sound secret, and says how surely each does."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from logscout.secrets.words import any_of, words

MAX_NAME_CHARS = 80
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_NAME_END = re.compile(rf"(?:[._-]{{0,2}}[A-Za-z0-9]){{0,{MAX_NAME_CHARS}}}_*")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LAST_NAME = re.compile(r"(?<![\w.-])([\w.-]++)\]? *[:=] *$")
_WORD_BEFORE = re.compile(r"([A-Za-z]+) $")


class Sound(IntEnum):
    """The less surely a name means a secret, the more its value has to look like one."""

    FAINT = 0  # key, session
    DOUBTFUL = 1  # STRIPE_KEY, sig, token_b
    TOKEN = 2  # Made by a machine: api_key, client_secret
    PASSWORD = 3  # Chosen by a person, so it may be any word.


class Name(NamedTuple):
    text: str
    start: int
    stop: int
    sound: Sound

    @property
    def is_cookie(self) -> bool:
        return self.text.lower().endswith(("cookie", "cookies"))

    @property
    def is_identifier(self) -> bool:
        """DB_PASSWORD or apiKey, which is not a word of some sentence."""
        return self.text.isascii() and self.text.lower() not in words("english")


def find_names(text: str) -> Iterator[Name]:
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    done = 0
    for stem in _stems().finditer(lowered):
        start, stop = stem.span()
        if start < done:
            continue
        if stem[0].isascii():
            if stop - start <= 4 and text[stop : stop + 1].islower():
                continue  # The "pat" of "path", or the "auth" of "author".
            lead = text[max(start - MAX_NAME_CHARS, done) : start]
            start -= len(lead[len(lead.rstrip(_NAME_CHARACTERS)) :].lstrip(".-"))
            stop = (_NAME_END.match(text, stop) or stem).end()
        done = stop
        before = text[max(start - 16, 0) : start]
        lead_word = _WORD_BEFORE.search(before)
        context = lead_word[1].lower() if lead_word else "?" if before[-1:] in ("?", "&") else ""
        if (sound := sound_of(text[start:stop], context)) is not None:
            yield Name(text[start:stop], start, stop, sound)


def secret_name_at_end(text: str) -> str:
    """A secret's name that ends the text, with the punctuation after it; or else nothing."""
    ending = _LAST_NAME.search(text[-MAX_NAME_CHARS:])
    return ending[0] if ending and (sound_of(ending[1]) or 0) >= Sound.TOKEN else ""


@functools.lru_cache(maxsize=4096)
def sound_of(name: str, context: str = "") -> Sound | None:
    """`context` is the word before the name, as in "api key", or "?" inside a URL's query."""
    parts = _words_of(name) if name.isascii() else [name.lower()]
    # The last such word decides: a secret_key_base is a key, and a token_file is neither.
    for at in reversed(range(len(parts))):
        qualifier = parts[at - 1] if at else ""
        if (sound := _sound_of_word(parts[at], qualifier, context, name)) is not None:
            break
    else:
        return None
    if parts[0] in ("test", "should") and len(parts) > 2 and not name.isupper():
        return Sound.FAINT  # A test's name.
    rest = [part for part in parts[at + 1 :] if part not in words("same_thing")]
    if not rest:
        return sound
    if rest == ["id"] and parts[at] in ("secret", "session"):
        return min(sound, Sound.DOUBTFUL)  # Vault's secret_id is one, and AWS's SecretId a name.
    if not words("about").isdisjoint(rest):
        return None
    return sound if name.isupper() else min(sound, Sound.DOUBTFUL)


def _sound_of_word(word: str, qualifier: str, context: str, name: str) -> Sound | None:
    before = qualifier or context
    if word in ("key", "keys"):
        if before in words("secret_key"):
            return Sound.TOKEN
        if before in words("plain_key"):
            return None
        return Sound.DOUBTFUL if qualifier or context == "?" else Sound.FAINT
    if word in ("sig", "signature") and context == "?":
        return Sound.TOKEN
    if word in ("code", "codes"):
        return Sound.DOUBTFUL if before in words("secret_code") else None
    if word == "pass" and before in words("plain_pass"):
        return None
    if word == "secret" and before in words("plain_secret"):
        return Sound.FAINT
    if word == "token" and before in words("plain_token"):
        return None if qualifier else Sound.FAINT
    for sound in Sound:
        if word in words(sound.name.lower()):
            return sound
    return None


def _words_of(name: str) -> list[str]:
    """DBPassword2, db_password and dbpassword are all "db" and "password"."""
    parts: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        known = any(word in words(sound.name.lower()) for sound in Sound)
        parts += [word] if known else filter(None, _joined_words().split(word))
    return parts


@functools.cache
def _joined_words() -> re.Pattern[str]:
    return re.compile(
        r"(pass(?:words?|wd|phrase)|secrets?|tokens?|credentials?|cookie|community|keys?$|pass$|pwd?$)"
    )


@functools.cache
def _stems() -> re.Pattern[str]:
    lists = "|".join(any_of(sound.name.lower()) for sound in reversed(Sound))
    return re.compile(f"{lists}|keys?|codes?")


_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
