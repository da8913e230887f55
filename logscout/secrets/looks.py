"""Says how much a value looks like a secret, and how much like the diagnosis."""

from __future__ import annotations

import re
from enum import IntEnum

from logscout.secrets.words import words

RANDOM_CHARS = 7
OPAQUE_CHARS = 12
MAX_PREFIX_WORDS = 3  # As in tok_live_4f9a...
PLACEHOLDER = re.compile(r"\[redacted(?:-[a-z0-9]+)*\]")
_NO_VALUE = re.compile(
    r"""(?x)
    # Empty, masked, or a remark in the value's place.
      [\W_]{0,3} | [*•\#.x_-]+ | X+ | \w{0,8}\*{3,}\w{0,6}
    | [\[<({*_]* (?i:redacted|filtered|hidden|masked|sensitive|removed|omitted|scrubbed
        |protected|not\ shown|secret(?=[\]>]))\b [\w\s-]* [\]>)}*_]*
    | <(?:\*|[A-Za-z][a-z\s'"_-]*(?:\s.*)?|[A-Z_]+)>? | \([a-z]+(?:\ [a-z]+)*\)?
    | \[REDACTED.* | \s.*
    # A variable, or a pointer.
    | \$[{(].* | \$[A-Z_][A-Z0-9_]* | \$[a-z_]+ | \$\d\d? | \{\{.* | \{[A-Za-z_.]*\}?
    | %[A-Z_]+% | %[sdvq] | %\(\w+\)s? | 0x[0-9a-f]{6,16}
    # A file, or an address, inside which the rules look for themselves.
    | (?:\.{0,2}|~|file:/*|classpath:)/\.?[A-Za-z][a-z_.-]*+\d?(?:/[^\s+=]*)?
    | [A-Za-z]:\\.* | [\w./-]+\.(?:pem|key|crt|p12|pfx|jks|json|ya?ml|txt|env|gpg|pub):?
    | [a-z][a-z0-9+]*://.* | arn:.*
    # A version, a fingerprint, a request's id or a date.
    | v?\d+(?:\.\d+){2,3}
    | (?:SHA256|sha256|MD5):\S+ | req-[0-9a-f-]{36}.* | \d{4}-\d\d-\d\d(?:[T\ ][\d:.]+\S*)?
    """,
    re.DOTALL,
)
_ERROR_NAME = re.compile(
    r"""(?x) [\w.$]*[a-z](?:Error|Exception|Denied|Expired|NotFound|Failed|Failure)\w*
    | E[A-Z]{3,14} | E(?:RR(?:OR)?)?_[A-Z_]+
    | (?:Invalid|Expired|Missing|Unknown|Unauthori[sz]ed)[A-Z][A-Za-z]+"""
)
_ENGLISH_ENDING = re.compile(r"[A-Za-z][a-z]{2,}(?:ed|ing|[ai]ble|[st]ion|ly|less|ure|ful|ment)")
_ALGORITHM = re.compile(
    r"(?i)(?:sha|md|aes|rsa|hs|rs|es|ps|ed|x|base|utf|pkcs|pbkdf|oauth|argon|tls|v|http|secp|p)"
    r"\d{1,5}(?:id|r1|k1|(?:alpha|beta)\d)?"
)
_PLAIN_PART = re.compile(
    r"""(?x) (?: [A-Z]?[a-z]{2,}+ | [A-Z]{2,5}(?=[A-Z][a-z]{2}|$)
      | At|By|Db|I[dnsf]|No|O[fnr]|To|Up )++
    | [A-Z]+ | [a-z]? | \d+(?:[a-zµ]{1,2}|[KMG]i?B?)?"""
)
_PARTS = re.compile(r"[-_./:,@=()\[\]<>'\"]+")


class Look(IntEnum):
    NOTHING = 0  # null, ****, a path, "expired"
    WORD = 1  # "revoked", 401
    TEXT = 2  # swordfish, db-creds
    RANDOM = 3  # hunter2, a hash
    OPAQUE = 4  # Both cases and digits, as no name or id has.


def look_of(value: str) -> Look:
    if _NO_VALUE.fullmatch(value) or PLACEHOLDER.match(value) or _is_message(value):
        return Look.NOTHING
    word = value.rstrip(".!:")
    if is_english(word) or (word.isdecimal() and len(word) < 6):
        return Look.WORD
    if len(value) < RANDOM_CHARS or " " in value or not (odd := _random_parts(value)):
        return Look.TEXT
    mixed = odd != odd.lower() and odd != odd.upper()
    varied = mixed and (len(value) >= OPAQUE_CHARS or not re.fullmatch(r"[\w.:/-]+", value))
    return Look.OPAQUE if varied else Look.RANDOM


def is_english(word: str) -> bool:
    """Whether it is a word of an error message: timeout, invalid_grant, x509."""
    parts = word.lower().replace("’", "'").replace("-", "_").split("_")
    known = sum(part in words("message") or part in words("state") for part in parts)
    return (
        (2 * known > len(parts) and all(part.replace("'", "").isalpha() for part in parts))
        or bool(_ENGLISH_ENDING.fullmatch(word))
        or bool(_ALGORITHM.fullmatch(word))
    )


def _is_message(value: str) -> bool:
    value = value.rstrip(".!:")
    if value.lower() in words("state") or _ERROR_NAME.fullmatch(value):
        return True
    if _is_japanese(value[:1]) or value.lower().startswith("error:"):
        return True
    first, *rest = value.split(" ")
    return bool(rest) and is_english(first) and 2 * sum(map(is_english, rest)) >= len(rest)


def _is_japanese(character: str) -> bool:
    return "\u3040" <= character <= "\u9fff"


def _random_parts(value: str) -> str:
    """Nothing for a name, which is mostly words and numbers: orders/2025/eu-west-1."""
    parts = _PARTS.split(value)
    if not (odd := [part for part in parts if not _is_plain(part)]):
        return value if value.isdecimal() and len(value) >= 16 else ""
    names = sum(part.isalpha() and len(part) > 2 for part in parts if part not in odd)
    long = max(map(len, odd)) >= OPAQUE_CHARS or 2 * sum(map(len, odd)) >= sum(map(len, parts))
    return "".join(odd) if long and names <= MAX_PREFIX_WORDS else ""


def _is_plain(part: str) -> bool:
    if part.isalpha() and len(part) >= OPAQUE_CHARS and re.search("(?i)[^aeiouy]{6}", part):
        return False
    return bool(_ALGORITHM.fullmatch(part)) or bool(_PLAIN_PART.fullmatch(part))
