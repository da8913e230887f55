"""Tells a card number from an id. One in ten ids of 16 digits passes the checksum too."""

from __future__ import annotations

import re

NEAR_CHARS = 120
_CARD_WORD = r"card|(?<![a-z])(?:pan|cc|ccn|ccnum)(?![a-z])|visa|amex|credit|debit|カード"
_PAYMENT_WORD = re.compile(rf"(?i){_CARD_WORD}|pay|paid|charg|billing|declin|cv[vc]|\bexp|決済")
_CARD_LABEL = re.compile(rf"(?i)(?:{_CARD_WORD})(?![\w ]*id\b)[\w ]{{0,12}}\W{{0,6}}$")
_TRACK = re.compile(r"=\d{7}|\^[A-Z]")  # What follows the number on the magnetic stripe.
_ID_LABEL = re.compile(
    r"""(?xi)
    (?: (?: id|order|trace|span|req|request|txn|transaction|ref|reference|job|invoice|tracking
          | offset|seq|sequence|ts|time|timestamp|batch|message|event|session|payment|charge )
        s? (?:[\ _-]?(?:no|number))? \W{0,6}
      | [/\[\#] )$"""
)


def is_card(text: str, start: int, stop: int) -> bool:
    before = text[max(start - NEAR_CHARS, 0) : start]
    if _CARD_LABEL.search(before) or _TRACK.match(text, stop):
        return True
    if _ID_LABEL.search(before[-30:]):
        return False
    grouped = not text[start:stop].isdecimal()
    return grouped or bool(
        _PAYMENT_WORD.search(text, max(start - NEAR_CHARS, 0), stop + NEAR_CHARS)
    )
