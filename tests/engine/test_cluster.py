"""A Dask cluster of separate processes gives the digest that threads give."""

import os
import signal

import pytest
from distributed import Client, LocalCluster
from places import SAMPLES

import logscout

CASE = SAMPLES / "connection-leak"


def test_the_digest_is_identical_also_when_a_worker_is_killed():
    expected = logscout.scan(CASE)
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        options = logscout.ScanOptions(cluster=cluster.scheduler_address, chunk_bytes=8000)
        assert logscout.scan(CASE, options) == expected
        workers = list(client.run(os.getpid).values())

        def kill_one(done, total):
            if len(workers) == 2 and done > total / 4:
                os.kill(workers.pop(), signal.SIGKILL)

        assert logscout.Logs(CASE, options, kill_one).digest() == expected
        assert len(workers) == 1


def test_a_bad_address_is_one_line():
    with pytest.raises(logscout.LogscoutError, match="cannot be reached"):
        logscout.scan(CASE, cluster="nonsense://127.0.0.1")
