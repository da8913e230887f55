"""The compiled kernel against plain Python, on random input; and how it is built and loaded."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import chatter, plain, write
from plain_reading import all_at_once, one_by_one
from test_formats import ERRORS
from test_properties import SEEDED

import logscout
from logscout.parse.layout import Layout
from logscout.read.chunks import SPARE
from logscout.scan.shapes import cut_shapes

ESCAPE = re.compile(rb"(?s)(?<=\\)(?:u(?=(.{0,4}))|[A-Za-z])")
WITH_UNIT = re.compile(rb"(\d+)(?![a-fA-F]+$)[A-Za-z]{1,3}")
PARTS = [*b"0 19 af F - . : \\ u n s ms Z x cafe deadbeef 123456789012 qqqqqqqqqqqq".split()]
PARTS += [b" ", b"\n", "é".encode(), b"7" * 70, b"g" * 70, b"." * 61]


def slots_by_hand(data):
    text = bytearray(data)
    for escape in ESCAPE.finditer(data):
        stop = escape.end() + len(escape[1] or b"")
        text[escape.start() : stop] = b"?" * (stop - escape.start())
    for word in re.finditer(rb"[A-Za-z0-9]+", text):
        start, stop = word.span()
        seen = data[max(start - 7, 0) : stop]  # An escape's letters still count as hexadecimal.
        by_chance = re.fullmatch(rb"-[a-fA-F]{4}-", data[max(stop - 5, 0) : stop + 1])
        if unit := WITH_UNIT.fullmatch(word[0]):
            yield from (start, start + unit.end(1))
        elif re.search(rb"\d", word[0]) or re.search(rb"[a-fA-F]{8}", seen) or by_chance:
            yield from (start, stop)


@SEEDED
@given(st.lists(st.sampled_from(PARTS), max_size=400))
def test_slots_lie_where_a_regex_finds_them_and_equal_shapes_have_equal_keys(parts):
    data = b"".join(parts) + b"\n"
    shapes = cut_shapes(np.frombuffer(data + SPARE, np.uint8), len(data))
    lines = data.split(b"\n")[:-1]
    assert [shapes.line(index) for index in range(len(shapes))] == lines
    edges = [shapes.lines.starts[i] + edge for i in range(len(lines)) for edge in shapes.edges(i)]
    assert edges == list(slots_by_hand(data))
    forms = []
    for index, line in enumerate(lines):
        bounds = [0, *shapes.edges(index), len(line)]
        forms.append(tuple(line[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True)))
    keys = shapes.keys.tolist()
    assert len(set(zip(forms, keys, strict=True))) == len(set(forms)) == len(set(keys))


VALUES = {
    "n": ["0", "00", "1", "7", "28", "137", "200", "404", "503", "4096", "65536", "20250311"],
    "id": ["4f2a9", "deadbeef", "123456789", "7b1e6f52-ecfd-4a88-9c01-00aa11bb22cc", "E0308"],
    "took": ["0.4", "9.5", "12", "500ms", "2s", "1.5s", "7us", "3min", "64KB", "0"],
    "host": ["web-1", "web-22", "api-7d9f8b6c5d-x2x4z", "api-5b67c48447-mv5hb", "db1", "primary01"],
    "level": ["10", "30", "40", "50", "3"],
    "at": ["2025-03-11T09:06:17Z", "2025-03-11T09:06:59.5Z", "0001-01-01T00:00:00Z"],
    "epoch": ["1741683977", "1741683979123", "1741684077123456"],
}
FORMS = [
    "<at> worker exited with code <n> after <took>",
    "<at> job <id> finished: <n> failed, <n> warnings, took <took>",
    "<at> INFO GET /orders/<id> <n> <took> host=<host> request_id=req-<id>",
    "build error <id> at line <n>, exception: <n>",
    '{"time":<epoch>,"level":<level>,"pod":"<host>",'
    '"msg":"é \\"<id>\\" \\u00e9\\n<n>","status":<n>}',
    '{"ts":"<at>","msg":"done","duration":"<took>","p<n>":<n>,"tags":["<id>","x"],"err":{"code":<n>}}',
    '{"log":"{\\"msg\\":\\"retry <n>\\",\\"host\\":\\"<host>\\"}\\n",'
    '"stream":"stdout","time":"<at>"}',
    'ts=<at> level=warn msg="pool \\"<id>\\" has <n> left" elapsed=<took>',
    '10.0.<n>.1 - - [11/Mar/2025:09:06:17 +0000] "GET /a/<id> HTTP/1.1" 503 <n> "-" "curl/8.<n>"',
    "Mar 11 09:06:17 <host> sshd[<n>]: error: status <n>",
    "[pod/<host>/app] <at> errors=<n> rc=<n>",
    "<at> INFO " + "item <n> of list, " * 130,
]


def random_line(rng, forms):
    return re.sub(r"<(\w+)>", lambda name: rng.choice(VALUES[name[1]]), rng.choice(forms))


@pytest.mark.parametrize("seed", range(6))
def test_every_line_is_read_as_the_parser_reads_it_whichever_comes_first(seed):
    rng = random.Random(seed)
    lines = [random_line(rng, FORMS) for _ in range(1500)] + [row[0] for row in ERRORS.values()]
    rng.shuffle(lines)
    for line, *readings in zip(lines, one_by_one(lines), all_at_once(lines), strict=True):
        assert readings[0] == readings[1], line


def test_so_is_every_row_of_a_table():
    rng, layout = random.Random(0), Layout(",", ("time", "host", "message", "p99"))
    forms = ['<at>,<host>,"say ""<id>"", exit code <n>",<took>', "<epoch>, <host>, <n> errors,"]
    lines = [random_line(rng, forms) for _ in range(500)]
    assert one_by_one(lines, layout) == all_at_once(lines, layout)


def modules_after(script):
    script += "; import sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_a_scan_loads_no_numba_and_show_no_kernel():
    write("x.log", plain(chatter(50)))
    scanned = modules_after("import logscout; logscout.scan('x.log')")
    assert "llvmlite" in scanned and "numba" not in scanned
    assert "llvmlite" not in modules_after(
        "import logscout; logscout.Logs('x.log').show('x.log:3')"
    )


def test_a_read_only_install_compiles_once_with_no_c_compiler_and_says_so():
    package = Path(logscout.__file__).parent
    shutil.copytree(package, "site/logscout", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(package.parent / "patterns", "site/patterns")
    # A file where the folder would be stops root too.
    write("site/logscout/scan/kernel/__pycache__", "")
    write("numba.py", "raise SystemExit('imported from the working directory')")
    write("x.log", plain([*chatter(50), (700, "ERROR", "disk is gone")]))
    script = "import sys; sys.path[0] = sys.argv.pop(1); from logscout.__main__ import main; main()"
    command = [sys.executable, "-c", script, os.path.abspath("site"), "scan", "--json", "x.log"]
    first, second = (
        subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PATH": ""})
        for _ in range(2)
    )
    assert ("compiling" in first.stderr, second.stderr) == (True, "")
    assert json.loads(first.stdout)["errors"] == 1 and first.stdout == second.stdout
