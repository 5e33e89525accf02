"""Runs a fleet of motors through late and repeated messages, requests and broker restarts."""

import collections
import itertools
import random
import signal
import statistics
import time
from typing import Any

from tools.process.programs import Failure
from tools.soak.rig import STATUS, Rig
from tools.soak.traffic import Traffic

LATE = 0.05  # The share of messages that are held back for a few periods.
REPEATED = 0.02
STEADY_SPEED = 12 / 0.07  # Of dc_motor at 12 V, in rad/s.
STEP = 0.25  # Seconds between requests, and between looks at the memory.
LONGEST_OUTAGE = 5.0
MOST_GROWTH_MIB = 2.0  # From the second quarter of the run to the last.
KEEP = "2min"  # So that the store drops old history during the run, too.

TWIN = """
model = "dc_motor"
topic = "plant/{id}"
[parameters]
b = { value = 5.5e-4, sd = 1e-4, drift = 1e-7 }
[inputs]
voltage = {}
[sensors]
speed = { noise = 2 }
[alarms]
worn = { when = "b - 2*b_sd > 7e-4" }
"""


class BadLink:
    """Sends a motor's readings: some late, and some twice."""

    def __init__(self, rig: Rig, seed: int) -> None:
        self._rig = rig
        self._chance = random.Random(seed)
        self._held: dict[tuple[int, int], list[dict[str, Any]]] = collections.defaultdict(list)

    def send(self, twin: int, tick: int, stamp: float) -> None:
        reading = {"timestamp": stamp, "voltage": 12, "speed": self._chance.gauss(STEADY_SPEED, 2)}
        delay = self._chance.randint(1, 10) if self._chance.random() < LATE else 0
        self._held[twin, tick + delay].append(reading)
        if self._chance.random() < REPEATED:
            self._held[twin, tick + delay + 1].append(reading)
        for payload in self._held.pop((twin, tick), []):
            self._rig.publish(f"plant/m{twin}", payload)


def requests() -> list[tuple[str, dict[str, Any]]]:
    return [("get", {}), ("history", {"from": round(time.time()) - 60}),
            ("forecast", {"horizon": "5s", "members": 32})]


def check_twins(rig: Rig, twins: int) -> None:
    """Every twin is live, and each kind of request is answered."""
    rig.wait_until_online()
    rig.forget()  # All that is retained has come by now.
    for twin in range(twins):
        rig.wait(f"twin m{twin} to be live",
                 lambda: rig.latest(f"twind/m{twin}/state").get("status") == "live")
    for verb, request in requests():
        rig.publish(f"twind/m0/{verb}", {**request, "token": verb})
        rig.wait(f"a reply to {verb}", lambda: rig.latest("twind/m0/reply").get("token") == verb)
        if "values" not in (reply := rig.latest("twind/m0/reply")):
            raise Failure(f"{verb} got {reply}")


def check_status(rig: Rig, twins: int) -> dict[str, int]:
    """The store works, and the bad link has left its mark. Gives the counts."""
    rig.wait_until_online()
    status = rig.latest(STATUS)
    counts: dict[str, int] = status["counts"]
    if status["twins"] != twins or status.get("store") != "ok" or counts["overflow"] > 0:
        raise Failure(f"the status is {status}")
    if counts["rollbacks"] == 0 or counts["duplicate"] == 0:
        raise Failure(f"late or repeated messages went unnoticed: {counts}")
    return counts


def torment(rig: Rig, twins: int, chance: random.Random, length: float) -> list[float]:
    """Makes requests for `length` seconds, and restarts the broker once. Gives the memory seen."""
    memory = []

    def keep_asking(seconds: float) -> None:
        end = time.monotonic() + seconds
        while True:
            verb, request = chance.choice(requests())
            rig.publish(f"twind/m{chance.randrange(twins)}/{verb}", request)
            time.sleep(STEP)
            memory.append(rig.daemon.resident_mib())
            if time.monotonic() >= end:
                return

    outage = chance.uniform(0, min(LONGEST_OUTAGE, length / 4))
    keep_asking(length / 2 - outage)
    rig.broker.end(signal.SIGKILL)
    keep_asking(outage)
    rig.start_broker()
    keep_asking(length / 2)
    return memory


def endure(rig: Rig, twins: int, seed: int, length: float, restarts: int,
           judge_memory: bool) -> None:
    chance = random.Random(seed)
    (rig.folder / "twin.toml").write_text(TWIN)
    rig.start_daemon("--keep", KEEP)
    # To learn why it cannot connect, twind loads OpenSSL: 2 MiB, once. That belongs to the warm-up.
    rig.daemon.wait_for_log("cannot connect")
    rig.start_broker()
    rig.wait_until_online()
    spans = []
    with Traffic(twins, BadLink(rig, seed).send):
        check_twins(rig, twins)  # Also warms up what only a request uses.
        for number in range(1, restarts + 1):
            spans.append(torment(rig, twins, chance, length / restarts))
            print(f"broker restart {number}: memory {statistics.median(spans[-1]):.1f} MiB, "
                  f"store {rig.store_mib():.1f} MiB", flush=True)
        check_twins(rig, twins)
        counts = check_status(rig, twins)
    rig.stop_daemon()
    rig.check_store()
    print(f"all {twins} twins live;", ", ".join(f"{name} {n}" for name, n in counts.items() if n))

    memory = list(itertools.chain.from_iterable(spans))
    quarter = max(1, len(memory) // 4)
    warm = statistics.median(memory[quarter:2 * quarter])
    last = statistics.median(memory[-quarter:])
    print(f"memory: {warm:.1f} MiB in the second quarter, {last:.1f} MiB in the last, "
          f"{max(memory):.1f} MiB at most")
    if judge_memory and last - warm > MOST_GROWTH_MIB:
        raise Failure(f"memory grew by {last - warm:.1f} MiB after the warm-up")
