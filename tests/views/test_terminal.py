import io
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from logscout import Logs, scan
from logscout.render.terminal import Terminal, sparkline

JAPANESE = "請求書の保存に失敗しました：ディスクの空き容量が不足しています" * 3


def terminal(width=80, height=24):
    return Terminal(Console(file=io.StringIO(), width=width, height=height))


def styles_of(lines, words):
    line = next(line for line in lines if words in line.plain and "│" in line.plain)
    return line.get_style_at_offset(Console(), line.plain.index(words))


def test_the_first_screen_has_the_verdict_the_cause_and_then_the_chain(digest):
    screen = "\n".join(line.plain for line in list(terminal().digest(digest))[:23])
    wanted = ("INCIDENT", "no free connection", "CHAIN", "from 200 to 2", "checkout got no answer")
    places = [screen.index(words) for words in wanted]
    assert places == sorted(places)


def test_the_cause_is_repeated_only_when_the_top_scrolls_away(digest):
    def badges(height):
        return sum("INCIDENT" in line.plain for line in terminal(height=height).digest(digest))

    assert (badges(24), badges(500)) == (2, 1)


def test_the_failing_line_is_stressed_and_noise_is_dimmed(digest):
    lines = list(terminal(width=200).digest(digest))
    assert styles_of(lines, "ERROR no free connection").bold
    assert not styles_of(lines, "served order").bold
    noise = [line for line in lines if "favicon" in line.plain][-1]
    assert noise.get_style_at_offset(Console(), noise.plain.index("favicon")).dim


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_japanese_text_wraps_to_the_width_and_loses_nothing(incident, width):
    logs = Logs(incident(JAPANESE))
    view, digest = terminal(width), logs.digest()
    for lines in (
        view.digest(digest),
        view.answer(logs.search("失敗")),
        view.patterns(logs.patterns()),
    ):
        rows = [line.plain for line in lines if line.plain.strip() not in digest.omitted.commands]
        assert max(map(cell_len, rows)) <= width
        assert JAPANESE in "".join(row.strip(" │") for row in rows)


def test_commands_are_never_broken(digest):
    command = "logscout patterns " + "a/long/path " * 9
    digest = replace(digest, omitted=replace(digest.omitted, commands=(command,)))
    assert any(command in line.plain for line in terminal().digest(digest))


def test_markup_stays_text_and_control_codes_go(hostile):
    digest, conclusion = hostile
    view = terminal(width=400)
    for lines in (view.digest(digest), view.conclusion(conclusion)):
        text = "\n".join(line.plain for line in lines)
        assert "[/bold] [red]x[/red] :warning:" in text
        assert "\x1b" not in text


def test_only_the_unverified_citation_is_flagged(hostile):
    flagged = [line.plain for line in terminal().conclusion(hostile[1]) if "VERIFIED" in line.plain]
    assert len(flagged) == 1
    assert "invented" in flagged[0]


@pytest.mark.parametrize(
    ("trend", "onset", "room", "drawn"),
    [
        ((0, 0, 1, 1000), 2, 80, "··|▁█"),
        ((4, 8, 0), None, 80, "▄█·"),
        ((0, 0, 0, 0, 8, 8, 0, 4), 4, 4, "··|█▄"),
    ],
)
def test_sparkline(trend, onset, room, drawn):
    assert sparkline(trend, onset, room).plain == drawn


def test_a_clean_log_names_no_cause(tmp_path):
    (tmp_path / "ok.log").write_text("2025-03-11T09:00:00Z INFO started\n")
    text = "\n".join(line.plain for line in terminal().digest(scan("ok.log")))
    assert "CLEAN" in text
    assert "CAUSE" not in text
