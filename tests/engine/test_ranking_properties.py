"""What holds for any ranking, tried on faults that are drawn at random."""

import ast
import random
from pathlib import Path

import pytest
from making import quoted
from shop import DAY, HOUR, Shop

import logscout.rank

CAUSES = ["KeyError: 'CH'", "write refused: permission denied", "ledger is out of balance"]
ECHOES = ["upstream timed out", "order was not stored", "retrying the call", "queue is growing"]
SEEDS = range(8)


def with_a_fault(seed, start=0):
    """The fault is the same for a seed, however long the logs are."""
    shop, rng = Shop(days=2, seed=seed, start=start), random.Random(seed)
    onset = DAY + rng.uniform(1, 9) * HOUR
    stop = rng.choice([shop.end, onset + rng.uniform(0.5, 3) * HOUR])
    shop.say("db", [(onset - 2, "INFO", "parameter slots changed to 2")])
    cause = rng.choice(CAUSES)
    shop.say("db", [(at, "ERROR", cause) for at in range(int(onset), int(stop), 40)])
    for number, echo in enumerate(rng.sample(ECHOES, 3)):
        first, level = onset + rng.uniform(-1, 60), rng.choice(["ERROR", "WARN"])
        times = range(int(first * 10), int(stop * 10), rng.randrange(50, 900))
        shop.say(f"svc{'abc'[number]}", [(at / 10, level, echo) for at in times])
    shop.fail(onset + 1, stop, share=0.4)
    return shop, cause


def answer(digest):
    first, episode = digest.findings[0], digest.episodes[0]
    changes = [excerpt.text for excerpt in first.excerpts if excerpt.role == "change"]
    return digest.verdict, first.template, changes, episode.start, episode.state


@pytest.mark.parametrize("seed", SEEDS)
def test_no_effect_starts_before_its_cause_and_one_at_most_is_first(seed):
    shop, cause = with_a_fault(seed)
    shop.fail(2 * HOUR, 3 * HOUR, "an earlier trouble")
    digest = shop.scan()
    findings = {finding.id: finding for finding in digest.findings}
    assert cause in quoted(digest.findings[0]) and len(digest.episodes) == 2
    effects = [finding for finding in digest.findings if finding.follows]
    assert effects
    for effect in effects:
        source = findings[effect.follows]
        assert moment(source.first_seen) <= moment(effect.first_seen) <= moment(source.last_seen)
    for episode in digest.episodes:
        own = [findings[name] for name in episode.findings]
        firsts = [finding for finding in own if "first to fail" in finding.why]
        assert len(firsts) <= 1
        assert all(moment(f.first_seen) <= moment(o.first_seen) for f in firsts for o in own)


def moment(iso):
    return iso.removesuffix("Z") + ".000" * ("." not in iso)


def more_days(seed):
    return with_a_fault(seed, start=-6 * DAY)[0]


def routine_deploys(seed):
    shop, _ = with_a_fault(seed)
    for hour in (1, 2, 5, 8, 20, 23):
        shop.deploy(hour * HOUR, f"tidy page {hour}")
    return shop


def unrelated_service(seed):
    shop, _ = with_a_fault(seed)
    shop.often("thumbs", 9000, 0, shop.end, "INFO", "scaled picture {n}")
    shop.often("thumbs", 300, 0, shop.end, "ERROR", "picture {n} is not a JPEG")
    return shop


@pytest.mark.parametrize("addition", [more_days, routine_deploys, unrelated_service])
@pytest.mark.parametrize("seed", SEEDS[:4])
def test_what_is_healthy_does_not_change_the_answer(seed, addition):
    alone = answer(with_a_fault(seed)[0].scan("alone"))
    assert alone[0] == "incident" and alone[2]
    assert answer(addition(seed).scan("more")) == alone


def system_ranker():
    folder = Path(logscout.rank.__file__).parent
    paths = [path for path in folder.rglob("*.py") if "builds" not in path.parts]
    return {path.name: ast.parse(path.read_text()) for path in paths}


def test_the_numbers_are_in_one_place_and_under_fifty():
    numbers = {
        name: [n.value for n in ast.walk(tree) if type(getattr(n, "value", "")) in (int, float)]
        for name, tree in system_ranker().items()
    }
    assert len(numbers.pop("weights.py")) < 50
    assert {
        name: set(own) - {0, 1, 2} for name, own in numbers.items() if set(own) - {0, 1, 2}
    } == {}


def test_ranking_reads_no_log_and_matches_no_text():
    nodes = [node for tree in system_ranker().values() for node in ast.walk(tree)]
    imported = {
        alias.name for n in nodes if isinstance(n, ast.Import | ast.ImportFrom) for alias in n.names
    }
    assert not imported & {"re", "regex", "LineFetcher"}
    assert not {n.attr for n in nodes if isinstance(n, ast.Attribute)} & {"startswith", "endswith"}
