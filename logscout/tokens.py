"""Token estimates, made offline from measured characters per token."""

import math

# The median of 21 real logs in the current Claude vocabulary. The usual 4 undercounts by half.
CHARS_PER_TOKEN = 1.9
# Not measured, so set high: scripts such as Japanese cost a token or more a character.
TOKENS_PER_WIDE_CHAR = 1.5


def token_cost(text: str) -> float:
    narrow = len(text.encode("ascii", "ignore"))
    return narrow / CHARS_PER_TOKEN + (len(text) - narrow) * TOKENS_PER_WIDE_CHAR


def estimate_tokens(text: str) -> int:
    return math.ceil(token_cost(text))
