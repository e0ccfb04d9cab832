"""What /metrics gives. Every request passes through the front process, so these cover all the workers."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from camo_datasets.guard.decision import Action
from camo_datasets.server.supervisor import Supervisor


class Metrics:
    """The server's counters. No label holds anything that a client chose."""

    def __init__(self, supervisor: Supervisor) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        self.requests = Counter("camo_requests", "Requests answered.", ["route", "status"], registry=registry)
        self.seconds = Histogram("camo_request_seconds", "The time to answer a request.", ["route"], registry=registry)
        self.decisions = Counter("camo_decisions", "Texts decided.", ["action"], registry=registry)
        for action in get_args(Action):
            self.decisions.labels(action)  # This makes a count of 0 show.
        gauges = {
            "camo_waiting_texts": ("Texts that are waiting, or being worked on.", lambda: supervisor.pool.texts),
            "camo_workers": ("Workers that take requests.", lambda: supervisor.pool.workers),
            "camo_reloads": ("Reloads that have succeeded.", lambda: supervisor.reloads),
            "camo_reload_failing": ("1 if the last reload failed, and otherwise 0.", lambda: supervisor.is_stale),
        }
        for name, (about, read) in gauges.items():
            Gauge(name, about, registry=registry).set_function(read)
