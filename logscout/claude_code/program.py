"""How Claude Code's shell can start this logscout."""

import os
import shlex
import sys

NAME = "logscout"


def executable() -> str:
    """The bare name if PATH has it, which suits every machine that shares the settings.

    A virtual environment is on PATH only while it is active, so its copy goes by its full path.
    """
    own_folder = os.path.dirname(sys.executable)
    passing = own_folder if sys.prefix != sys.base_prefix else None
    folders = (folder for folder in os.get_exec_path() if folder != passing)
    if any(os.access(os.path.join(folder, NAME), os.X_OK) for folder in folders):
        return NAME
    return os.path.join(own_folder, NAME)


def program() -> str:
    return shlex.quote(executable())
