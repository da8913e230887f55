"""What is passed over by its name, in a folder or an archive. Named in a command, it is read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from logscout.notices import Gravity, Notice

# These hold credentials as a rule.
PRIVATE_FILE = re.compile(
    r"(?i)(\.(env|pem|key|tfvars|tfstate)|^id_[a-z0-9]+|^credentials(\.json)?|^kubeconfig)$"
)
_NOT_LOGS = re.compile(
    r"(?i)(\.(py|pyc|js|mjs|ts|tsx|jsx|go|rs|java|rb|php|c|h|cpp|cs|sh|sql|md|rst|html?|css|svg"
    r"|toml|ya?ml|ini|conf|cfg|lock|crt|pid|jar|war|ear|whl|egg|apk|nupkg)"
    r"|^(readme|license|makefile|dockerfile)"
    r"(\.txt)?|^(package|package-lock|tsconfig)\.json|^requirements\.txt|^id_[a-z0-9]+\.pub)$"
)
_NOT_LOG_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "__MACOSX"})
NEVER_LOG_FOLDERS = _NOT_LOG_FOLDERS | {".git", ".hg", ".svn", ".venv"}
_LOG_FILE = re.compile(r"(?i)[._-]log(?:[.-].*)?$")
_MACOS_ATTRIBUTES = "._"


def passed_file(path: str) -> Notice | None:
    name = os.path.basename(path)
    if name[0] == "." and _is_named_as_log(name):
        return hidden_logs(path)
    if name[0] == "." or _NOT_LOGS.search(name) or PRIVATE_FILE.search(name):
        return not_a_log(path)
    return None


def is_passed_folder(name: str) -> bool:
    return name[0] == "." or name in _NOT_LOG_FOLDERS


def holds_logs(folder: str, files: Sequence[str]) -> bool:
    says_logs = os.path.basename(folder).lower().strip("._") in ("log", "logs")
    return bool(files and says_logs) or any(map(_is_named_as_log, files))


def hidden_logs(name: str) -> Notice:
    return Notice(Gravity.UNREAD, name, "is hidden, and so read only if named")


def not_a_log(name: str) -> Notice:
    return Notice(Gravity.REMARK, name, "not a log by its name; name it to read it")


def _is_named_as_log(name: str) -> bool:
    return bool(_LOG_FILE.search(name)) and not name.startswith(_MACOS_ATTRIBUTES)
