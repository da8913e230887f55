"""Counts the tokens of each call to a model, and their cost where the price is known."""

from __future__ import annotations

from dataclasses import dataclass, field

from logscout.model import plural

# The Anthropic API's list prices, in dollars for a million tokens in and out.
PRICES = {
    "claude-sonnet-5-6": (2.0, 10.0),
    "claude-opus-5-6": (4.0, 20.0),
    "claude-haiku-5-5": (0.1, 0.5),
}
LONG_PROMPT_TOKENS = 100_000
LONG_PROMPT_PRICES = {"claude-haiku-5-5": (0.5, 2.5)}
CACHE_WRITE_RATE, CACHE_READ_RATE = 1.25, 0.1


@dataclass(frozen=True)
class Call:
    input: int
    output: int
    cache_write: int = 0
    cache_read: int = 0
    cost: float | None = None  # In dollars.

    @property
    def sent(self) -> int:
        return self.input + self.cache_write + self.cache_read


@dataclass
class Usage:
    raw_tokens: int  # Of all the logs, estimated.
    estimated_tokens: int = 0  # Sent to a model that reported no count.
    calls: list[Call] = field(default_factory=list)

    @property
    def sent(self) -> int:
        return sum(call.sent for call in self.calls)

    @property
    def output(self) -> int:
        return sum(call.output for call in self.calls)

    @property
    def cost(self) -> float | None:
        costs = [call.cost for call in self.calls if call.cost is not None]
        return sum(costs) if costs and len(costs) == len(self.calls) else None

    def line(self) -> str:
        read = f"Tokens: {about(self.raw_tokens)} read"
        if not self.calls:
            sent = about(self.estimated_tokens) if self.estimated_tokens else "none"
            return f"{read}, {sent} sent to a model"
        cached = sum(call.cache_read for call in self.calls)
        parts = [
            read,
            f"{self.sent:,} sent in {plural(len(self.calls), 'call')}"
            + f" ({cached:,} from the cache)" * bool(cached),
            f"{self.output:,} written",
        ]
        return ", ".join(parts) + (f"; about ${self.cost:.4f}" if self.cost is not None else "")


def about(estimate: int) -> str:
    return f"about {round(estimate, 2 - len(str(estimate))):,}"


def list_price(model: str, call: Call) -> float | None:
    prices = PRICES | LONG_PROMPT_PRICES if call.sent > LONG_PROMPT_TOKENS else PRICES
    if model not in prices:
        return None
    per_input, per_output = prices[model]
    tokens_in = call.input + call.cache_write * CACHE_WRITE_RATE + call.cache_read * CACHE_READ_RATE
    return (tokens_in * per_input + call.output * per_output) / 1e6
