"""More traffic than twind can take, for a bounded time. Each case gives the rows of one round."""

import json
import time
from collections.abc import Iterable

from tools.benchmarks.figures import Row
from tools.benchmarks.traffic import Torrent, Traffic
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


def capacity(loads: Iterable[Traffic], stand_in: bool = False) -> float:
    """Messages that it takes in a second, under the first of the loads of which some overflow."""
    for traffic in loads:
        with new_trial(stand_in=stand_in) as trial:
            trial.start_twind(SHORT_WINDOW)
            trial.run(5.5, traffic)
        first, last = trial.beats[-3], trial.beats[-1]
        if first.counts["overflow"] > 0:
            accepted = last.counts["accepted"] - first.counts["accepted"]
            return accepted / (2 * traffic.batch) / (last.time - first.time)
    raise Failure("no traffic was too much")


def service_rows(case: str, trial: Trial, asked: int, ended: float) -> list[Row]:
    waits = [came - state["token"] for came, state in trial.replies]
    behind = [came for (came, state), wait in zip(trial.replies, waits)
              if came > ended and max(wait, state["signals"]["speed"]["age"]) > ON_TIME]
    return [Row(f"{case}: requests unanswered", "", asked - len(waits), most=0),
            Row(f"{case}: slowest reply", "s", max(waits)),
            Row(f"{case}: back on time after", "s", max(behind, default=ended) - ended, most=2)]


def flood_rows(case: str, traffic: Traffic, seconds: float, stand_in: bool = False) -> list[Row]:
    calm = Traffic(1, 50, traffic.batch)
    with new_trial(stand_in=stand_in) as trial:
        trial.start_twind(SHORT_WINDOW)
        began = time.monotonic()
        asked = ask_all_along(trial, traffic, seconds)
        ended, sizes = time.monotonic(), [beat.resident_mib * 2**20 for beat in trial.beats]
        asked += ask_all_along(trial, calm, seconds / 2)
        trial.next_beat()
        counts = trial.next_beat().counts
    taken, half = counts["accepted"] / (2 * traffic.batch) - calm.sent, len(sizes) // 2
    return [Row(f"{case}: messages sent, beside those taken", "/s",
                traffic.sent / (ended - began), taken / (ended - began)),
            Row(f"{case}: neither taken nor counted as `overflow`", "",
                abs(traffic.sent - taken - counts["overflow"]), most=0),
            Row(f"{case}: memory in the second half, beside the first", "B",
                max(sizes[half:]), max(sizes[:half])),
            *service_rows(case, trial, asked, ended)]


def flood() -> list[Row]:
    taken = capacity(Traffic(100, hertz, 100) for hertz in (25, 50, 100, 200, 400))
    return flood_rows("Batches", Traffic(100, 3 * taken / 100, 100), 20)


def single_flood() -> list[Row]:
    """From a stand-in, as mosquitto cannot pass on three times the messages that twind takes."""
    taken = capacity((Torrent(100, hertz) for hertz in (1000, 2000, 4000, 8000)), stand_in=True)
    return flood_rows("Single readings", Torrent(100, 3 * taken / 100), 8, stand_in=True)
