"""The live benchmark cannot be run without a key, so its scoring is held by a scripted model."""

import json
import subprocess
import sys
from pathlib import Path

from messages_server import failure, says
from shop_incident import DIAGNOSIS, FAILURE, write_logs

LIVE = Path(__file__).parents[2] / "benchmarks" / "live.py"


def test_only_the_models_verified_citations_score(api):
    for case in ("a", "b"):
        write_logs(f"corpus/{case}/logs")
        truth = {"cause": [[FAILURE], ["pool size changed"]]}
        Path(f"corpus/{case}/truth.json").write_text(json.dumps(truth))
    api.script = [says(DIAGNOSIS), failure(401)]
    printed = subprocess.check_output([sys.executable, LIVE, "corpus"], text=True)
    assert "a: model 0.50" in printed and "b: model 0.00" in printed
    assert "citations verified: 1 of 1; no diagnosis: 1" in printed
