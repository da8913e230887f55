"""Scores a live model's diagnoses beside the offline ones. It spends money: one run for each case.

    ANTHROPIC_API_KEY=... uv run python benchmarks/live.py [CORPUS] [--model ID] [--rounds N]

Without a corpus it uses sample_logs. In a corpus, a case is a folder with `logs/` and a
`truth.json` whose `cause` is a list of facts, each a list of strings of which any one states it.
A case's score is the share of those facts that stand in a line with a verified citation. The
wording of the cause is printed for you to judge.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import logscout

SAMPLES = Path(__file__).parent.parent / "sample_logs"
# Model-labelled, from the fault that was injected.
SAMPLE_CAUSES = {
    "bad-migration": [["RENAME COLUMN", "0042_rename"], ['column "phone" does not exist']],
    "connection-leak": [["settlement backfill", "ready for shard"], ["connection slots"]],
    "failing-tests": [["KeyError: '", "country.lower()"]],
    "silent-worker": [["compacting cursor store"]],
}


def find_cases(corpus):
    if corpus is None:
        return [(name, SAMPLES / name, facts) for name, facts in SAMPLE_CAUSES.items()]
    return [
        (truth.parent.name, truth.with_name("logs"), facts)
        for truth in sorted(corpus.rglob("truth.json"))
        if isinstance(labels := json.loads(truth.read_bytes()), dict)
        and (facts := labels.get("cause"))
    ]


def run(logs, facts, **settings):
    with tempfile.TemporaryDirectory() as folder:
        result = logscout.investigate(logs, handoff=Path(folder, "handoff.md"), **settings)
        evidence = json.loads(Path(folder, "handoff.json").read_bytes())["evidence"]
    cited = "\n".join(fact["text"] for fact in evidence if fact["verified"])
    return result, statistics.mean(any(words in cited for words in fact) for fact in facts)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--via", default="api", choices=["api", "bedrock", "vertex", "claude-code"])
    parser.add_argument("--model")
    parser.add_argument("--effort")
    parser.add_argument("--rounds", type=int, default=logscout.InvestigateOptions().rounds)
    settings = vars(parser.parse_args())
    if not (cases := find_cases(settings.pop("corpus"))):
        parser.error("the corpus holds no truth.json with a cause")
    scores, citations, failures = [], [], 0
    for name, logs, facts in cases:
        result, score = run(logs, facts, **settings)
        if not result.model:  # The offline stand-in earns the model nothing.
            score, failures = 0, failures + 1
        else:
            citations += [citation.verified for citation in result.conclusion.citations]
        scores.append((score, offline := run(logs, facts, via="offline")[1]))
        said = result.summary.split("\n")[0] if result.model else result.failure or "verdict: clean"
        print(
            f"{name}: model {score:.2f}, offline {offline:.2f}\n  {said}\n  {result.usage.line()}"
        )
    model, offline = map(statistics.mean, zip(*scores, strict=True))
    print(f"cause cited, mean of {len(cases)} cases: model {model:.2f}, offline {offline:.2f}")
    print(f"citations verified: {sum(citations)} of {len(citations)}; no diagnosis: {failures}")
    sys.exit(failures == len(cases))


if __name__ == "__main__":
    main()
