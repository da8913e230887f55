"""Which files a shell command prints whole. Whatever is not plain to see counts as none."""

import glob
import os
import re
import shlex

PRINTERS = frozenset(
    {"cat", "tac", "nl", "less", "more", "bat", "zcat", "bzcat", "xzcat", "zstdcat"}
)
# With these, output may be captured, or sent elsewhere by a later part of the command.
_OPAQUE = re.compile(r"[(){}`]|<<|\b(?:done|fi|esac|exec|pushd)\s*(?:$|[;|&>\s])")
_WORD = r"""(?:[^\s;&|<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
_TOKEN = re.compile(rf"\\\n|#[^\n]*|2>>?&?\s*{_WORD}|&&|\|\||&>|[;&|<>\n]|{_WORD}", re.DOTALL)
_ENDS = frozenset({"&&", "||", ";", "&", "\n"})


def printed_files(command: str, folder: str) -> list[str]:
    if _OPAQUE.search(command):
        return []
    files: list[str] = []
    for first, *later in _pipelines(command):
        if first[:1] == ["cd"]:
            if len(first) != 2 or not (found := _expand(first[1], folder)):
                break
            folder = found[0]
        elif all(map(_prints_everything, (first, *later))):
            for word in first[1:]:
                files += _expand(word, folder)
    return files


def _pipelines(command: str) -> list[list[list[str]]]:
    """Each pipeline as its stages, and each stage as its words, still quoted."""
    pipelines: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.findall(command):
        if token in _ENDS:
            pipelines.append([[]])
        elif token == "|":
            pipelines[-1].append([])
        elif not token.startswith(("#", "2>", "\\\n")):
            pipelines[-1][-1].append(token)
    return pipelines


def _prints_everything(words: list[str]) -> bool:
    if not words or os.path.basename(words[0]) not in PRINTERS:
        return False
    return not any(word.startswith((">", "&>", "-r", "--line-range")) for word in words)


def _expand(word: str, folder: str) -> list[str]:
    name = shlex.split(word)[0]
    pattern = glob.escape(name) if word[0] in "'\"" and word[-1] == word[0] else name
    matches = glob.glob(os.path.expanduser(pattern), root_dir=folder)
    return [os.path.join(folder, match) for match in sorted(matches)]
