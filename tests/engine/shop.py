"""A shop's logs over days, with day and night traffic, into which a test writes its own fault."""

import json
import math
import random

from making import at_random, plain, stamp, write

import logscout

HOUR, DAY = 3600, 86_400


class Shop:
    def __init__(self, days=3, seed=1, start=0):
        self.rng, self.start, self.end = random.Random(seed), start, days * DAY
        self.logs = {"db": [], "deploy": []}
        self.requests, self.records = [], []
        at = start
        while (at := at + self.rng.expovariate(0.03 + 0.1 * _daylight(at))) < self.end:
            self.requests.append(
                {
                    "at": at,
                    "path": self.rng.choice(["/cart", "/cart", "/search", "/checkout"]),
                    "status": 500 if self.rng.random() < 0.005 else 200,
                    "host": self.rng.choice(["web-1", "web-2", "web-3"]),
                    "tenant": self.rng.choice(["alder", "birch", "cedar", "hazel"]),
                }
            )
        self.say("db", [(at, "INFO", "wrote 12 pages") for at in range(start, self.end, 300)])
        self.often("db", (self.end - start) // 1800, start, self.end, "ERROR", "duplicate key {n}")

    def say(self, log, lines):
        self.logs.setdefault(log, []).extend(lines)

    def often(self, log, count, start, stop, level, message):
        self.say(log, at_random(self.rng, count, start, stop, level, message))

    def fail(self, start, stop, error=None, share=1.0, status=500, **where):
        """Returns the requests that it made fail."""
        failed = [
            request
            for request in self.requests
            if start <= request["at"] < stop
            and where.items() <= request.items()
            and self.rng.random() < share
        ]
        for request in failed:
            request["status"] = status
            if error:
                self.say("app", [(request["at"], "ERROR", error)])
        return failed

    def deploy(self, at, title):
        """A rolling restart, during which a few requests are refused."""
        self.say("deploy", [(at, "INFO", f"deploying web: {title}")])
        for number in range(3):
            stop = at + 5 + 20 * number
            self.say("app", [(stop, "INFO", "received SIGTERM, shutting down")])
            self.say("app", [(stop + 0.1, "ERROR", "watcher ended: context canceled")])
            self.say("app", [(stop + 4, "INFO", "starting server")])
            refusals = [(stop + n, "ERROR", "connect() failed: Connection refused") for n in (1, 2)]
            self.say("proxy", refusals)

    def scan(self, folder="logs", **options):
        for name, lines in self.logs.items():
            if lines:
                write(f"{folder}/{name}.log", plain(lines))
        write(f"{folder}/web.log", map_requests(self.requests))
        return logscout.scan(folder, **options)


def map_requests(requests):
    return [
        json.dumps(
            {"time": stamp(request["at"]), "level": "info", "msg": "request", "method": "GET"}
            | {name: value for name, value in request.items() if name != "at"}
        )
        for request in sorted(requests, key=lambda request: request["at"])
    ]


def _daylight(at):
    return math.sin(math.pi * (at + 5 * HOUR) / DAY) ** 2
