"""Rules are data: ours agree with their examples, and a project can add its own."""

import pytest
from making import chatter, events, plain, text, write

import logscout
from logscout.rules.loader import builtin_rules, check_rule
from logscout.secrets.screen import may_name_secret, may_show_secret

RULES = [(kind, rule) for kind, rules in builtin_rules().kinds.items() for rule in rules]


@pytest.mark.parametrize(("kind", "rule"), RULES, ids=[f"{k}: {r.name}" for k, r in RULES])
def test_each_rule_has_examples_and_agrees_with_them(kind, rule):
    assert rule.match and rule.no_match
    check_rule(kind, rule)


def test_the_bulk_screen_lets_no_secret_past():
    import polars as pl

    examples = pl.Series([line for rule in builtin_rules()["secret"] for line in rule.match])
    assert (
        examples.filter(
            ~(may_name_secret(examples) | may_show_secret(examples, builtin_rules()))
        ).to_list()
        == []
    )


def project(rules):
    write("logscout.toml", 'rules = ["ops/rules.toml"]\n')
    write("ops/rules.toml", rules)


def test_a_rule_file_of_version_1():
    project(r"""
version = 1

[[format]]
name = "till"
pattern = '^(?P<level>[!.])(?P<service>\w+)@(?P<time>\S+) (?P<message>.*)'
levels = { "!" = "error", "." = "info" }
match = ["!north@2025-03-11T09:00:00Z drawer is stuck"]

[[secret]]
name = "member number"
pattern = 'member (?P<secret>[A-Z]{6})'

[[noise]]
name = "known printer fault"
pattern = 'paper jam'
""")
    write("till.log", ["!north@2025-03-11T09:00:00Z drawer is stuck for member QWERTY"])
    [event] = events("till.log")
    assert (event["level"], event["service"]) == ("error", "north")
    assert event["message"] == "drawer is stuck for member [redacted]"
    assert "QWERTY" not in text("till.log")
    write("x.log", plain(chatter(200) + [(at, "ERROR", "paper jam") for at in range(500, 600)]))
    digest = logscout.scan("x.log")
    assert (digest.findings, digest.background[0].note) == ((), "known noise")


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ("[[noise]]\nname = 'a'\npattern = '(?<=x)y'", "rule 'a' has a bad pattern: look-around"),
        ("[[secret]]\nname = 'b'\npattern = '('", "rule 'b' has a bad pattern"),
        ("[[noise]]\nname = 'c'\npattern = 'x'\nmatch = ['y']", "rule 'c' does not match"),
        ("[[noise]]\nname = 'd'", "rule 'd' needs a pattern"),
        ("[[format]]\nname = 'e'\npattern = 'x'\nlevels = 3", "rule 'e' has a bad 'levels'"),
        ("[[secret]]\nname = 'f'\npattern = 'x'\nscreen = '('", "rule 'f' has a bad 'screen'"),
        ("[noise]\npattern = 'x'", r"under a \[\[noise\]\] heading"),
        ("[[nose]]\npattern = 'x'", "'nose' is not a kind of rule"),
        ("pattern = ", "is not valid TOML"),
        ("version = 2", "needs a newer logscout"),
    ],
)
def test_a_bad_rule_is_reported_with_its_file_and_name(rules, said):
    project(rules)
    with pytest.raises(logscout.LogscoutError, match=rf"rules\.toml: .*{said}"):
        logscout.scan(write("x.log", ["ok"]))


@pytest.mark.parametrize("setting", ["redact = false", 'base_url = "http://127.0.0.1:9"'])
def test_a_project_cannot_turn_redaction_off_or_redirect_requests(setting):
    write("logscout.toml", setting)
    with pytest.raises(logscout.LogscoutError, match="is not a setting"):
        logscout.scan(write("x.log", ["ok"]))


def test_a_project_format_cannot_cut_a_secret_from_its_name():
    project("[[format]]\npattern = '^.*password=(?P<message>.*)'\nenvelope = true")
    write("x.log", ["ERROR login failed password=swordfish"])
    assert "swordfish" not in text("x.log") + str(events("x.log"))
