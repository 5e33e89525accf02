"""Light twins beside one that asks too much: they stay on time, and a stop loses nothing."""

import collections
import contextlib
import dataclasses
import json
import math
import os
import socket
import time
from collections.abc import Callable, Iterator

from tools.process.programs import Failure
from tools.soak.rig import STATUS, Rig

WIDEST_GAP = 2.0  # Seconds, between two states of a light twin and between two watchdog pings.
LONGEST_STOP = 5.0
WATCHED_FOR = 10.0

LIGHT = """model = "dc_motor"
topic = "light/{id}"
inputs.voltage = {}
sensors.speed = { noise = 2 }
"""
HEAVY = """model = "model.toml"
id = "heavy"
topic = "heavy"
inputs.u = {}
sensors.y = { noise = 0.1 }
"""
FIELD = """inputs.u = 0
outputs.y = "T[0.5]"
[fields.T]
from = 0
to = 1
points = 250
value = "0"
rate = "0.01 * T_xx"
left = { value = "u" }
right = { slope = 0 }
"""
# Driven at 16 MHz, and so with more steps between two samples than are allowed.
RINGING = """inputs.u = 0
states.y = { rate = "1e7 * (u + sin(1e8 * t) - y)" }
"""


@dataclasses.dataclass
class Case:
    name: str
    model: str
    stored: int  # Readings that a gateway delivers at the start, a second apart.
    history: bool = False
    event: bytes = b""  # What an event of the heavy twin must say.


CASES = (Case("a 250-point field with 2,000 stored readings", FIELD, 2000),
         Case("history at 5 ms steps on that field", FIELD, 40, history=True),
         Case("the step limit at every sample", RINGING, 1, event=b"has taken 1000000 steps"))


class Neighbourhood:
    """Sends every twin a reading a second, and notes when the light ones' states come."""

    def __init__(self, rig: Rig, twins: int) -> None:
        self._rig, self._twins = rig, twins
        self._next = time.monotonic()
        self.states: dict[str, list[float]] = collections.defaultdict(list)
        self.stamps: list[int] = []  # Of the heavy twin's readings, in milliseconds.
        self.replies: list[bytes] = []
        self.events = b""
        rig.listener = self._hear

    def send_heavy(self, stamp: int) -> None:
        self.stamps.append(stamp)
        self._rig.publish("heavy", {"timestamp": stamp, "u": math.sin(stamp / 9000), "y": 0})

    def run(self, seconds: float, meanwhile: Callable[[], None] = lambda: None) -> None:
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            if now >= self._next:
                self._next = max(self._next + 1, now)
                stamp = round(time.time() * 1000)
                for twin in range(self._twins):
                    self._rig.publish(f"light/m{twin}",
                                      {"timestamp": stamp, "voltage": 12, "speed": 171})
                self.send_heavy(stamp)
            self._rig.daemon.check()
            meanwhile()
            time.sleep(0.01)

    def widest_gap(self, since: float) -> float:
        if len(self.states) < self._twins:
            raise Failure(f"only {len(self.states)} light twins have published")
        return max(widest(times, since) for times in list(self.states.values()))

    def _hear(self, topic: str, payload: bytes) -> None:
        if topic.startswith("twind/m") and topic.endswith("/state"):
            self.states[topic].append(time.monotonic())
        elif topic == "twind/heavy/reply":
            self.replies.append(payload)
        elif topic == "twind/heavy/events":
            self.events += payload


def widest(times: list[float], since: float) -> float:
    marks = [since, *(mark for mark in times if mark > since), time.monotonic()]
    return max(later - earlier for earlier, later in zip(marks, marks[1:]))


@contextlib.contextmanager
def watchdog(rig: Rig) -> Iterator[socket.socket]:
    """Stands in for systemd, for the daemons that are started meanwhile."""
    path = rig.folder / "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as listener:
        listener.bind(str(path))
        os.environ["NOTIFY_SOCKET"] = str(path)
        try:
            yield listener
        finally:
            del os.environ["NOTIFY_SOCKET"]
            path.unlink()


def widest_gap_at_a_start(rig: Rig, street: Neighbourhood) -> tuple[float, float]:
    """Between the watchdog's pings, and between a light twin's states."""
    pings: list[float] = []
    with watchdog(rig) as listener:
        def listen() -> None:
            with contextlib.suppress(BlockingIOError):
                if b"WATCHDOG=1" in listener.recv(1000):
                    pings.append(time.monotonic())

        started = time.monotonic()
        rig.start_daemon(str(rig.folder / "heavy.toml"))
        street.run(WATCHED_FOR, listen)
        return widest(pings, started), street.widest_gap(started)


def stop(rig: Rig) -> float:
    began = time.monotonic()
    rig.stop_daemon()
    return time.monotonic() - began


def readings_kept(rig: Rig, street: Neighbourhood) -> int:
    """Starts the daemon, and sends them all again. It accepts only those that it has lost."""
    def counts() -> dict[str, int]:
        found: dict[str, int] = rig.latest(STATUS).get("counts", {})
        return found

    rig.start_daemon(str(rig.folder / "heavy.toml"))
    rig.wait_until_online()
    time.sleep(2.5)  # For a status that has counted what the broker kept.
    before, sent = counts(), list(street.stamps)
    for stamp in sent:
        street.send_heavy(stamp)
    rig.wait("the repeats", lambda: counts()["messages"] >= before["messages"] + len(sent))
    return len(sent) - (counts()["accepted"] - before["accepted"] + 1) // 2


def try_case(rig: Rig, case: Case, twins: int) -> None:
    rig.remove_store()
    (rig.folder / "model.toml").write_text(case.model)
    street = Neighbourhood(rig, twins)
    rig.start_daemon(str(rig.folder / "heavy.toml"))
    rig.wait_until_online()
    first = round(time.time() * 1000) - 1000 * (case.stored + 1)
    for second in range(case.stored):
        street.send_heavy(first + 1000 * second)
    began = time.monotonic()
    if case.history:
        street.run(3)
        rig.publish("twind/heavy/history", {"step": "5ms"})
    street.run(WATCHED_FOR)
    gap, heavy = street.widest_gap(began), rig.latest("twind/heavy/state")
    if errors := [reply for reply in street.replies if "error" in json.loads(reply)]:
        raise Failure(f"the request was refused: {errors[0].decode()}")
    if case.event not in street.events:
        raise Failure(f"no event said {case.event.decode()!r}")
    stopping = stop(rig)
    total, kept = len(street.stamps), readings_kept(rig, street)
    stopping = max(stopping, stop(rig))
    ping_gap, start_gap = widest_gap_at_a_start(rig, street)
    stopping = max(stopping, stop(rig))
    print(f"{case.name}: it is {heavy.get('behind', 0):.1f} s behind; light states at most "
          f"{gap:.2f} s apart; a stop takes {stopping:.2f} s and keeps {kept} of {total} readings; "
          f"at the next start, pings are at most {ping_gap:.2f} s apart and light states "
          f"{start_gap:.2f} s")
    if max(gap, ping_gap, start_gap) > WIDEST_GAP or stopping > LONGEST_STOP or kept < total:
        raise Failure(case.name)


def neighbours(rig: Rig, twins: int) -> None:
    (rig.folder / "twin.toml").write_text(LIGHT)
    (rig.folder / "heavy.toml").write_text(HEAVY)
    rig.start_broker()
    for case in CASES:
        try_case(rig, case, twins)
