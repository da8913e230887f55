"""Opens the SDK's client for a provider, sends one request, and puts each failure into words."""

from __future__ import annotations

import threading
from concurrent.futures import Future
from typing import Any

import anthropic
from anthropic.types import Message

from logscout.investigate.backends.backend import ModelFailure, NoCredentials

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

CONNECT_SECONDS = 5.0
ADVICE = {
    401: "the credentials were rejected: check the key",
    402: "the account has no credit: check its billing",
    403: "the credentials may not use this model: check their permissions",
    404: "no such model or address: check --model and the base URL",
    413: "the request was too large: lower --budget",
    429: "rate limited: try again in a minute",
    529: "the API is overloaded: try again in a minute",
}


def open_client(via: str) -> Client:
    """A cloud's own credential chain can ask a metadata service, so it is used only when named."""
    try:
        if via == "bedrock":
            return anthropic.AnthropicBedrock()
        if via == "vertex":
            return anthropic.AnthropicVertex()
        client = anthropic.Anthropic()
    except Exception as error:  # Each provider's library has error types of its own.
        raise _explained(error) from error
    if not (client.api_key or client.auth_token or client.credentials):
        client.close()
        raise NoCredentials("no credentials were found: set ANTHROPIC_API_KEY")
    return client


def send(client: Client, request: dict[str, Any], seconds: float) -> Message:
    """Raises TimeoutError after `seconds`.

    The SDK's timeout starts afresh with each retry and each byte, so the wait is kept here.
    """
    reply: Future[object] = Future()

    def call() -> None:
        timeout = anthropic.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        try:
            reply.set_result(client.messages.create(**request, timeout=timeout))
        except Exception as error:
            reply.set_exception(_explained(error))

    threading.Thread(target=call, daemon=True).start()
    message = reply.result(seconds)
    # The SDK passes on whatever came with status 200, such as a proxy's sign-in page.
    if not (isinstance(message, Message) and isinstance(message.content, list) and message.usage):
        raise ModelFailure("the server's reply is not a message: check the base URL")
    return message


def _explained(error: Exception) -> ModelFailure:
    if isinstance(error, anthropic.APIStatusError):
        status = error.status_code
        if status in ADVICE:
            return ModelFailure(f"{ADVICE[status]} (HTTP {status})")
        what = "the API failed: try again" if status >= 500 else "the API refused the request"
        return ModelFailure(f"{what} (HTTP {status}: {error.api_message or error.message})")
    if isinstance(error, anthropic.APIConnectionError):
        return ModelFailure(f"no connection to {error.request.url.host}: check the network")
    if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
        return ModelFailure("a library is missing: install logscout[bedrock] or logscout[vertex]")
    return ModelFailure(f"the client failed: {error}")
