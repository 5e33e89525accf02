"""More traffic than twind can take, for a bounded time. Each case gives the rows of one round."""

import json
import time

from tools.benchmarks.figures import Row
from tools.benchmarks.traffic import Traffic
from tools.benchmarks.trial import Trial, new_trial
from tools.benchmarks.wire import publication
from tools.process.programs import Failure

SHORT_WINDOW = 'rollback = "1s"'  # Or ten seconds of a flood would be most of its memory.
ON_TIME = 0.1  # Seconds, for a reply and for the age of the newest reading in it.


def ask_all_along(trial: Trial, traffic: Traffic, seconds: float) -> int:
    """Asks for a state ten times a second, with the time as its token. Returns how often."""
    count = round(10 * seconds)
    for _ in range(count):
        trial.wire.send(publication("twind/m0/get", json.dumps({"token": time.monotonic()})))
        trial.run(0.1, traffic)
    return count


def capacity() -> float:
    """Batches that it takes in a second, found by doubling the traffic until some overflow."""
    for hertz in (25, 50, 100, 200, 400):
        with new_trial() as trial:
            trial.start_twind(SHORT_WINDOW)
            trial.run(5.5, Traffic(100, hertz, 100))
        first, last = trial.beats[-3], trial.beats[-1]
        if first.counts["overflow"] > 0:
            accepted = last.counts["accepted"] - first.counts["accepted"]
            return accepted / 200 / (last.time - first.time)
    raise Failure("no traffic was too much")


def service_rows(case: str, trial: Trial, asked: int, ended: float) -> list[Row]:
    waits = [came - state["token"] for came, state in trial.replies]
    behind = [came for (came, state), wait in zip(trial.replies, waits)
              if came > ended and max(wait, state["signals"]["speed"]["age"]) > ON_TIME]
    return [Row(f"{case}: requests unanswered", "", asked - len(waits), most=0),
            Row(f"{case}: slowest reply", "s", max(waits)),
            Row(f"{case}: back on time after", "s", max(behind, default=ended) - ended, most=2)]


def flood() -> list[Row]:
    """Of batches, which come through Paho faster than the twins can take them."""
    traffic, calm = Traffic(100, 3 * capacity() / 100, 100), Traffic(1, 50, 100)
    with new_trial() as trial:
        trial.start_twind(SHORT_WINDOW)
        began = time.monotonic()
        asked = ask_all_along(trial, traffic, 20)
        ended, sizes = time.monotonic(), [beat.resident_mib * 2**20 for beat in trial.beats]
        asked += ask_all_along(trial, calm, 10)
        counts = trial.next_beat().counts
    taken, half = counts["accepted"] / 200 - calm.sent, len(sizes) // 2
    return [Row("Batches: messages sent, beside those taken", "/s",
                traffic.sent / (ended - began), taken / (ended - began)),
            Row("Batches: neither taken nor counted as `overflow`", "",
                abs(traffic.sent - taken - counts["overflow"]), most=0),
            Row("Batches: memory in the second half, beside the first", "B",
                max(sizes[half:]), max(sizes[:half])),
            *service_rows("Batches", trial, asked, ended)]


def paho_flood() -> list[Row]:
    """Of single readings, which are too many for Paho first, and so wait in the broker."""
    traffic = Traffic(100, 900)
    with new_trial() as trial:
        trial.start_twind(SHORT_WINDOW)
        began = time.monotonic()
        asked = ask_all_along(trial, traffic, 5)
        ended = time.monotonic()
        asked += ask_all_along(trial, Traffic(1, 50), 15)
        trial.next_beat()
    return [Row("Single readings: messages sent", "/s", traffic.sent / (ended - began)),
            *service_rows("Single readings", trial, asked, ended)]
