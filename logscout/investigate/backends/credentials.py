"""Tells, without the second that importing the SDK takes, when it has no credentials to find."""

from __future__ import annotations

import os
import sys

# Every source in the SDK's chain needs one of these, or else a profile in its folder.
VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_PROFILE",
    "ANTHROPIC_FEDERATION_RULE_ID",
    "ANTHROPIC_CONFIG_DIR",
)


def may_have_credentials() -> bool:
    if sys.platform == "win32":
        roaming = os.environ.get("APPDATA") or os.path.expanduser("~/AppData/Roaming")
        profiles = os.path.join(roaming, "Anthropic")
    else:
        profiles = os.path.expanduser("~/.config/anthropic")
    return any(map(os.environ.get, VARIABLES)) or os.path.isdir(profiles)
