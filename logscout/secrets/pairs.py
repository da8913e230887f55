"""Decides whether what stands after a secret's name is the secret, or something that must stay."""

from __future__ import annotations

import re

from logscout.secrets.links import Link, Tie
from logscout.secrets.looks import Look, is_english, look_of
from logscout.secrets.names import Name, Sound, sound_of
from logscout.secrets.values import Value
from logscout.secrets.words import words

# The least that a value must look like, by its name's sound and its tie to the name.
NEEDED = {
    Sound.PASSWORD: {
        Tie.ASSIGNED: Look.WORD,
        Tie.LABELLED: Look.TEXT,
        Tie.BESIDE: Look.RANDOM,
        Tie.DISTANT: Look.OPAQUE,
    },
    Sound.TOKEN: {
        Tie.ASSIGNED: Look.TEXT,
        Tie.LABELLED: Look.TEXT,
        Tie.BESIDE: Look.RANDOM,
        Tie.DISTANT: Look.OPAQUE,
    },
    Sound.DOUBTFUL: {Tie.ASSIGNED: Look.RANDOM, Tie.LABELLED: Look.RANDOM, Tie.BESIDE: Look.OPAQUE},
    Sound.FAINT: {Tie.ASSIGNED: Look.OPAQUE, Tie.LABELLED: Look.OPAQUE},
}
_SOURCE_CODE = re.compile(
    r"""(?x) (?:await|new)\ [A-Za-z_]
    | [A-Za-z_]+(?:\d\d?[a-z]+)?(?:(?:\.|::|->)[A-Za-z_]\w*)*
      (?: \((?:\)|[\w"'].{0,200}\)|$) | \[["'].{0,200}\] ) (?!\w)    # a call, or a look-up
    | (?:self|this|settings|config|cfg|conf|args|req|request|process|var|secrets|env|os|options)
      \.[A-Za-z_.]+(?![^\s,;)])"""
)
_NEXT_PAIR = re.compile(r"""["']?[A-Za-z_][\w.-]*["']?(?:=[^=\s]|:\s|:$)|[A-Z][a-z]\w*:""")
_HEADER_PARAMETER = re.compile(r"(?i)(?:realm|username|credential|oauth_\w+|error)=|digest$|aws4-")
_GOES_ON = re.compile(r"""[,.]? [\w"'(/<\[]""")
_FAILED_TO = re.compile(
    r"(?i)(?:(?:failed|unable) to|cannot|could not|error) (?:(?!with )\w+ ){1,2}$"
)


class Pair:
    def __init__(self, text: str, name: Name, link: Link, value: Value) -> None:
        self.text, self.name, self.tie, self.value = text, name, link.tie, value
        self.gap, self.content = text[name.stop : value.start], text[value.start : value.stop]
        self.look = look_of(self.content)

    def is_secret(self) -> bool:
        if self.content.isdecimal() and (verdict := self._is_secret_number()) is not None:
            return verdict
        return self.look >= self._needed() and not (
            self._is_an_id()
            or self._is_a_name()
            or self._is_the_next_pair()
            or self._is_source_code()
            or self._is_a_reason()
        )

    def _is_secret_number(self) -> bool | None:
        name, digits = self.name.text.lower(), len(self.content)
        if name in words("digits"):
            return 3 <= digits <= 8 and self.tie >= Tie.LABELLED
        if self.name.sound != Sound.PASSWORD:
            return None
        if digits < 4:  # pass=12 is a count, and "password: 401" a status.
            return self.tie == Tie.ASSIGNED and not name.endswith("pass")
        return self.tie >= Tie.LABELLED

    def _needed(self) -> Look:
        needed = NEEDED[self.name.sound][self.tie]
        if self.tie == Tie.DISTANT and "\n" in self.gap:
            return Look.RANDOM  # It has a line to itself.
        if self.value.below and not self.value.quoted and not re.search(r"\n[ \t-]+$", self.gap):
            return max(needed, Look.RANDOM)  # After a prompt comes whatever is logged next.
        is_a_word = self.content.isalpha() and (self.value.quoted or self.gap.endswith("="))
        firm = self.name.sound == Sound.TOKEN and self.tie == Tie.ASSIGNED
        return Look.WORD if firm and is_a_word else needed

    def _is_an_id(self) -> bool:
        if self.name.is_cookie:  # Other things than HTTP have cookies.
            is_http = re.match(r"[A-Za-z_.][\w.%-]*=|[A-Z]{16}", self.content)
            return not is_http and self.look < Look.OPAQUE
        if self.name.sound == Sound.FAINT:
            return self.content.startswith("<")  # Dovecot's session=<id>
        # A logger's name, such as keystone.auth_token, is followed by ids.
        return self.tie <= Tie.BESIDE and "." in self.name.text and self.look < Look.OPAQUE

    def _is_a_name(self) -> bool:
        """Of a stored secret, a variable or a field."""
        content = self.content
        if self.name.text.lower() in ("secret", "secrets") and self.look < Look.OPAQUE:
            if re.fullmatch(r"[a-z-]+/[a-z][a-z0-9.-]*", content):  # NAMESPACE/NAME
                return True
            if self.tie < Tie.ASSIGNED and not re.fullmatch(r"\w{16,}", content):
                return self.tie < Tie.LABELLED or "-" in content or "/" in content
        if not re.fullmatch(r"[A-Za-z_]+", content):
            return False
        if "," in self.gap and content.lower() in words("fields"):
            return True  # ["password", "email"]
        if sound_of(content) is None:
            return False
        is_argument = not self.value.quoted and self.text.startswith((",", ")"), self.value.stop)
        is_variable = "_" in content or content == self.name.text
        return self.name.sound < Sound.TOKEN or (
            is_variable and (is_argument or self.tie < Tie.ASSIGNED)
        )

    def _is_the_next_pair(self) -> bool:
        """The value is empty, as in `password= host=db`, or is pairs with names of their own."""
        start, quoted = self.value.start, self.value.quoted
        if self.value.below and _NEXT_PAIR.match(self.text, start - quoted):
            return True
        if quoted or self.name.is_cookie:
            return False
        if _HEADER_PARAMETER.match(self.content):
            return True
        if self.tie <= Tie.BESIDE and re.match(r"\(?\w+=[^=]", self.content):
            return True
        spaced = self.gap[-1:].isspace()
        return spaced and self.look < Look.OPAQUE and bool(_NEXT_PAIR.match(self.text, start))

    def _is_source_code(self) -> bool:
        """A traceback's line of source names a secret and does not hold it."""
        bare = not self.value.quoted and self.look < Look.OPAQUE
        return bare and bool(_SOURCE_CODE.match(self.text, self.value.start))

    def _is_a_reason(self) -> bool:
        """The first word of what went wrong, as in `refresh token: connection refused`."""
        if self.value.quoted or not self.gap[-1:].isspace() or "=" in self.gap:
            return False
        if self.content.endswith(":") and self.look < Look.OPAQUE:
            return True
        if self.look > Look.TEXT or not _GOES_ON.match(self.text, self.value.stop):
            return False
        before = self.text[max(self.name.start - 60, 0) : self.name.start]
        # A password may be any word, and other arguments follow a flag's value.
        doubtful = self.name.sound == Sound.PASSWORD or before.endswith("-")
        if doubtful and not _FAILED_TO.search(before):
            return is_english(self.content)
        return bool(re.fullmatch(r"[A-Za-z][A-Za-z'./_-]*|\d+", self.content))
