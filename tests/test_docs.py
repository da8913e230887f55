"""What the manual says to type works, and whatever can be typed is in the manual."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main
from places import ROOT, SAMPLES

from logscout.cli.app import app

PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def readme_commands():
    lines = "".join(blocks(README, "sh")).replace("uv run ", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("logscout ")]


@pytest.fixture
def samples():
    shutil.copytree(SAMPLES, "sample_logs")


@pytest.mark.parametrize("arguments", readme_commands(), ids=" ".join)
def test_each_command_in_the_readme_runs(cli, samples, arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


def test_the_readme_shows_what_its_first_command_prints(cli, samples):
    def steady(text):
        return re.sub(r"(?m)^Handoff: .*", "", text).split()

    assert steady(cli(*readme_commands()[0]).stdout) == steady(blocks(README, "text")[0])


def test_the_library_example_runs(samples, capsys):
    exec(blocks((ROOT / "docs/library.md").read_text(encoding="utf-8"), "python")[0], {})
    assert 'column "phone" does not exist' in capsys.readouterr().out


@pytest.mark.parametrize("name", [name for name in COMMANDS if not COMMANDS[name].hidden])
def test_every_command_and_option_is_in_the_reference(name):
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    options = {option for p in COMMANDS[name].params for option in p.opts if option[0] == "-"}
    assert f"`logscout {name}" in reference
    assert options - set(re.findall(r"`(--?[a-z-]+)", reference)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    def anchors(target):
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = Path(page.parent, path) if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
