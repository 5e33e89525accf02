"""Kills the daemon at random moments under load, and measures what its twins have lost.

Each twin integrates a flow that rises by one with every reading. Across a gap of n readings it
holds the old flow, so its total falls short by 1 + 2 + ... + n periods, for good. The shortfall
thus tells how many readings were lost, with no help from the daemon's own bookkeeping.
"""

import datetime
import math
import random
import signal
import socket
import statistics
import time

from tools.process.programs import Failure
from tools.soak.rig import Rig
from tools.soak.traffic import PERIOD, Traffic

FIRST_FLOW = 1000  # So high that a twin which has started afresh cannot pass for one with a gap.
LONGEST_LIFE = 3.0  # Seconds from a measurement to the next kill.
LONGEST_START = 0.5  # Seconds from a launch to a kill that is meant to hit the start.

MODEL = """
[inputs]
flow = {}
[states]
total = { rate = "flow" }
"""
TWIN = """
model = "meter.toml"
topic = "plant/{id}"
[states]
total = { sd = 1 }
[inputs]
flow = {}
"""


class Audit:
    """Compares the twins' totals with the integral of what was sent."""

    def __init__(self, rig: Rig, traffic: Traffic, twins: int) -> None:
        self._rig = rig
        self._traffic = traffic
        self._shortfalls = [0.0] * twins

    def losses(self) -> list[int]:
        """How many readings each twin has lost since the last call."""
        since = time.time()
        return [self._loss(twin, since) for twin in range(len(self._shortfalls))]

    def _loss(self, twin: int, since: float) -> int:
        topic = f"twind/m{twin}/state"

        def is_current() -> bool:
            flow = self._rig.latest(topic).get("values", {}).get("flow") or 0
            return self._traffic.stamp(twin, round(flow) - FIRST_FLOW) > since

        self._rig.wait(f"twin m{twin} to take a new reading", is_current)
        state = self._rig.latest(topic)
        flow = state["values"]["flow"]
        tick = round(flow) - FIRST_FLOW
        now = datetime.datetime.fromisoformat(state["time"]).timestamp()
        periods_held = (now - self._traffic.stamp(twin, tick)) / PERIOD
        due = tick * (FIRST_FLOW + flow - 1) / 2 + flow * periods_held
        shortfall = round(due - state["values"]["total"] / PERIOD)

        added = shortfall - self._shortfalls[twin]
        self._shortfalls[twin] = shortfall
        gap = math.isqrt(max(0, round(2 * added)))
        if gap * (gap + 1) / 2 != added:
            raise Failure(f"twin m{twin} is short by {added}, which no single gap explains")
        return gap


def kill_while_starting(rig: Rig, delay: float) -> None:
    """It is kept from the broker, so this must cost no reading."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rig.start_daemon(port=deaf.getsockname()[1])
        time.sleep(delay)
        rig.daemon.check()
        rig.daemon.end(signal.SIGKILL)
    rig.check_store()


def kill(rig: Rig, twins: int, seed: int, rounds: int, most_lost: float) -> None:
    def send(twin: int, tick: int, stamp: float) -> None:
        rig.publish(f"plant/m{twin}", {"timestamp": stamp, "flow": FIRST_FLOW + tick})

    chance = random.Random(seed)
    (rig.folder / "meter.toml").write_text(MODEL)
    (rig.folder / "twin.toml").write_text(TWIN)
    rig.start_broker()
    rig.start_daemon()
    rig.wait_until_online()
    seconds_lost = []
    worst = 0
    with Traffic(twins, send) as traffic:
        audit = Audit(rig, traffic, twins)
        before = audit.losses()
        rig.stop_daemon()
        rig.start_daemon()
        if lost := sum(before + audit.losses()):
            raise Failure(f"{lost} readings were lost with nothing worse than SIGTERM")
        print("SIGTERM: nothing lost", flush=True)

        for number in range(1, rounds + 1):
            time.sleep(chance.uniform(0, LONGEST_LIFE))
            rig.daemon.check()
            rig.daemon.end(signal.SIGKILL)
            rig.check_store()
            if number % 3 == 0:
                kill_while_starting(rig, chance.uniform(0, LONGEST_START))
            rig.start_daemon()
            losses = audit.losses()
            seconds_lost.append(statistics.mean(losses) * PERIOD)
            worst = max(worst, *losses)
            print(f"round {number}: store whole, {twins} twins back, {sum(losses)} readings lost "
                  f"({seconds_lost[-1]:.3f} s of traffic)", flush=True)
            if worst * PERIOD > most_lost:
                raise Failure(f"one twin lost {worst} readings, more than {most_lost} s of them")
    rig.stop_daemon()
    print(f"traffic lost in a round: median {statistics.median(seconds_lost):.3f} s, "
          f"most {max(seconds_lost):.3f} s; most readings lost by one twin: {worst}")
