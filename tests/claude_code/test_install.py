import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from places import ROOT

from logscout.claude_code import bundle
from logscout.claude_code.install import install, uninstall
from logscout.model import LogscoutError

FOLDER = Path(".claude")
SETTINGS = FOLDER / "settings.json"
AGENT = FOLDER / "agents/log-investigator.md"
RECEIPT = FOLDER / "logscout-install.json"
OWN = {
    "env": {"GREETING": "こんにちは"},
    "permissions": {"allow": ["mcp__logscout"], "deny": []},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]},
    "statusLine": {"type": "command", "command": "date"},
}


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def write_settings(text):
    FOLDER.mkdir(exist_ok=True)
    SETTINGS.write_text(text)


def settings():
    return json.loads(SETTINGS.read_text())


def test_install_says_what_it_added_and_uninstall_leaves_nothing(cli):
    said = cli("install", "--status-line").stdout
    assert all(str(path) in said for path in FOLDER.rglob("*.md"))
    assert len(list(FOLDER.rglob("*.md"))) == 4
    assert "statusLine" in said
    installed = snapshot()
    assert cli("install").stdout == ".claude is up to date\n"
    assert snapshot() == installed
    assert f"removed {AGENT}" in cli("uninstall").stdout
    assert snapshot() == {}
    assert "nothing was installed" in cli("uninstall").stdout


def test_user_scope_follows_claude_codes_folder(cli, monkeypatch):
    cli("install", "--user")
    assert (Path.home() / AGENT).is_file()
    assert snapshot() == {}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "moved")
    cli("install", "--user")
    assert Path("moved/agents/log-investigator.md").is_file()


def test_other_settings_come_back_byte_for_byte_and_stay_private():
    write_settings(json.dumps(OWN, indent=4, ensure_ascii=False) + "\n")
    SETTINGS.chmod(0o600)
    before = snapshot()
    assert any("kept your own statusLine" in line for line in install(FOLDER, status_line=True))
    assert settings()["statusLine"] == OWN["statusLine"]
    assert len(settings()["hooks"]["PreToolUse"]) == 2
    assert SETTINGS.stat().st_mode & 0o077 == 0
    uninstall(FOLDER)
    assert snapshot() == before


def test_a_linked_settings_file_stays_a_link():
    Path("dotfiles.json").write_text("{}")
    FOLDER.mkdir()
    SETTINGS.symlink_to("../dotfiles.json")
    install(FOLDER)
    assert "hooks" in Path("dotfiles.json").read_text()


def test_edits_survive_install_and_uninstall():
    install(FOLDER)
    AGENT.write_text("mine")
    edited = settings()
    edited["hooks"]["PreToolUse"][0]["matcher"] = "Read"
    edited["model"] = "sonnet"
    write_settings(json.dumps(edited))
    assert sum("kept your own" in line for line in install(FOLDER)) == 2
    assert settings() == edited
    assert sum(line.startswith("kept") for line in uninstall(FOLDER)) == 2
    assert AGENT.read_text() == "mine"
    assert settings() == {"hooks": {"PreToolUse": edited["hooks"]["PreToolUse"]}, "model": "sonnet"}


def test_a_file_that_was_there_first_is_not_ours():
    AGENT.parent.mkdir(parents=True)
    AGENT.write_text("mine")
    before = snapshot()
    install(FOLDER)
    uninstall(FOLDER)
    assert snapshot() == before


def test_an_upgrade_replaces_what_the_older_release_installed(monkeypatch):
    install(FOLDER)
    current = snapshot()
    uninstall(FOLDER)
    with monkeypatch.context() as older:
        files = [("agents/log-investigator.md", b"old"), ("skills/retired/SKILL.md", b"old")]
        older.setattr(bundle, "files", lambda: files)
        older.setattr(bundle, "program", lambda: "/old/logscout")
        install(FOLDER)
    assert f"updated {AGENT}" in install(FOLDER)
    assert "/old/" not in SETTINGS.read_text()
    assert snapshot().keys() == current.keys()
    assert AGENT.read_bytes() == current[AGENT]


def test_a_receipt_of_format_1_is_honoured():
    write_settings('{"permissions": {"allow": ["mcp__logscout"]}}')
    AGENT.parent.mkdir()
    AGENT.write_text("")
    RECEIPT.write_text("""{
      "format": 1,
      "files": {"agents/log-investigator.md":
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
      "settings": [{"keys": ["permissions", "allow"], "value": "mcp__logscout", "in_list": true}],
      "made_keys": [["permissions"], ["permissions", "allow"]],
      "made_settings_file": true
    }""")
    uninstall(FOLDER)
    assert snapshot() == {}


@pytest.mark.parametrize(
    "text", ["{ // mine\n}", "[]", '{"hooks": []}', '{"permissions": {"allow": "all"}}']
)
def test_settings_that_cannot_be_parsed_stop_it_before_any_change(text):
    write_settings(text)
    before = snapshot()
    with pytest.raises(LogscoutError, match="nothing was changed"):
        install(FOLDER)
    assert snapshot() == before


def test_a_receipt_cannot_name_a_file_elsewhere():
    FOLDER.mkdir()
    RECEIPT.write_text(json.dumps({"files": {"agents/../../README.md": ""}}))
    with pytest.raises(LogscoutError, match="damaged"):
        uninstall(FOLDER)


def test_no_shell_command_is_approved_and_nothing_speaks_of_the_plugin():
    install(FOLDER)
    assert not [rule for rule in settings()["permissions"]["allow"] if "Bash" in rule]
    for path in FOLDER.rglob("*.md"):
        assert "plugin" not in path.read_text()
        assert "logscout:log" not in path.read_text()


def test_the_bare_name_is_used_when_path_has_it(monkeypatch, tmp_path):
    (tmp_path / "logscout").symlink_to(Path(sys.executable).with_name("logscout"))
    monkeypatch.setenv("PATH", str(tmp_path))
    install(FOLDER)
    assert json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"] == settings()["hooks"]


def test_the_hook_works_without_logscout_on_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    install(FOLDER)
    Path("app.log").write_text("x" * 100_000)
    event = {"tool_name": "Read", "tool_input": {"file_path": "app.log"}, "cwd": os.getcwd()}
    command = settings()["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert "deny" in subprocess.check_output(
        command, shell=True, input=json.dumps(event), text=True
    )


def test_the_plugin_has_the_version_of_the_package():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert plugin["version"] == package["version"]
