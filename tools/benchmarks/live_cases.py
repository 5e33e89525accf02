"""The cases that go through mosquitto. Each gives the rows of one round."""

import json
import pathlib
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from tools.benchmarks.figures import Row
from tools.benchmarks.setting import MOTOR, SELF_TUNING
from tools.benchmarks.traffic import Traffic, reading, topic_of
from tools.benchmarks.trial import Trial, new_trial
from tools.benchmarks.wire import Wire, publication
from tools.process.programs import Failure

MIB = 2**20
FULL_WINDOW = 20.0  # Seconds until a twin's window is full, and its history is being stored.
FULL_MEMORY = 60.0  # And until it keeps all the samples that it will for a diagnosis.
MEASURED = 10.0

Start = Callable[[Trial], None]


class Load(NamedTuple):
    seconds: float  # Of processor time, for a message.
    resident_bytes: float
    lost: int  # Samples; of twind only.


def under_load(start: Start, traffic: Traffic, warm_up: float = FULL_WINDOW,
               tls: bool = False) -> Load:
    with new_trial(tls) as trial:
        start(trial)
        trial.run(warm_up, traffic)
        first = trial.next_beat(traffic)
        trial.run(MEASURED - 0.5, traffic)
        last = trial.next_beat(traffic)
        trial.next_beat()
        accepted = trial.next_beat().counts.get("accepted", 0)
    messages = last.counts["messages"] - first.counts["messages"]
    states, due = last.states - first.states, messages / traffic.hertz
    if states < 0.9 * due:
        raise Failure(f"a subject published {states} states, where a state a second is {due:.0f}")
    return Load((last.processor_seconds - first.processor_seconds) / messages,
                last.resident_mib * MIB, 2 * traffic.batch * traffic.sent - accepted)


def fleet() -> list[Row]:
    bare = under_load(lambda trial: trial.start_bare_paho(10), Traffic(1000, 10), 1)
    ours = under_load(Trial.start_twind, Traffic(1000, 10))
    tuning = under_load(lambda trial: trial.start_twind(motor=SELF_TUNING), Traffic(1000, 10))
    stored = under_load(lambda trial: trial.start_twind(store=True), Traffic(1000, 10))
    served = under_load(lambda trial: trial.start_twind(page=True), Traffic(1000, 10))
    late = under_load(Trial.start_twind, Traffic(1000, 10, late=0.1))
    python = under_load(Trial.start_python, Traffic(1000, 10), 1)
    case = "1,000 motors at 10 Hz"
    return [Row(f"{case}: a message, beside bare Paho", "s", ours.seconds, bare.seconds, most=1.5),
            Row("The same, beside Python", "s", ours.seconds, python.seconds, True, least=5),
            Row("Self-tuning, beside bare Paho", "s", tuning.seconds, bare.seconds, most=1.5),
            Row("With `--store`, beside without", "s", stored.seconds, ours.seconds, most=1.25),
            Row("With `--http`, beside without", "s", served.seconds, ours.seconds),
            Row("With 10% up to 2 s late, beside none", "s", late.seconds, ours.seconds, most=1.3),
            Row("Samples lost in those five", "",
                ours.lost + tuning.lost + stored.lost + served.lost + late.lost, most=0)]


def memory() -> list[Row]:
    alone = under_load(Trial.start_twind, Traffic(1, 10), 1).resident_bytes

    def of_each(motor: pathlib.Path, late: float = 0, page: bool = False) -> float:
        load = under_load(lambda trial: trial.start_twind(page=page, motor=motor),
                          Traffic(1000, 10, late=late), FULL_MEMORY)
        return (load.resident_bytes - alone) / 999

    return [Row("Memory of one twin", "B", alone, most=25e6),
            Row("Memory of each further motor", "B", of_each(MOTOR), most=10e3),
            Row("The same with late messages", "B", of_each(MOTOR, late=0.1)),
            Row("The same with `--http`", "B", of_each(MOTOR, page=True)),
            Row("The same, self-tuning", "B", of_each(SELF_TUNING))]


def at_qos1(case: str, guarded: bool) -> list[Row]:
    """`guarded` is over TLS and in a persistent session, for which twind has a store."""
    bare = under_load(lambda trial: trial.start_bare_paho(10, persistent=guarded),
                      Traffic(1000, 10, qos=1), 1, tls=guarded)
    ours = under_load(lambda trial: trial.start_twind(store=guarded),
                      Traffic(1000, 10, qos=1), tls=guarded)
    return [Row(f"{case}: a message, beside bare Paho", "s", ours.seconds, bare.seconds, most=1.5),
            Row(f"{case}: samples lost", "", ours.lost, most=0)]


def qos1_fleet() -> list[Row]:
    return at_qos1("1,000 motors at 10 Hz and QoS 1", guarded=False)


def tls_fleet() -> list[Row]:
    return at_qos1("The same over TLS, with `--store`", guarded=True)


def slow_fleet() -> list[Row]:
    """Each reading is answered by a state, so that as many messages go out as come in."""
    bare = under_load(lambda trial: trial.start_bare_paho(1), Traffic(10_000, 1), 1)
    ours = under_load(Trial.start_twind, Traffic(10_000, 1))
    return [Row("10,000 motors at 1 Hz: a message and its state, beside bare Paho", "s",
                ours.seconds, bare.seconds),
            Row("Memory of those 10,000", "B", ours.resident_bytes),
            Row("Samples that they lost", "", ours.lost, most=0)]


def batches() -> list[Row]:
    ours = under_load(Trial.start_twind, Traffic(100, 10, batch=100))
    python = under_load(Trial.start_python, Traffic(10, 10, batch=100), 1)
    return [Row("Batches of 100: samples on one core, beside Python", "/s",
                200 / ours.seconds, 200 / python.seconds),
            Row("Samples lost in batches", "", ours.lost, most=0)]


def share_of_core(trial: Trial, seconds: int, states: int) -> float:
    """In percent, over `seconds` of silence in which about so many `states` must be published."""
    first = trial.next_beat()
    trial.run(seconds - 0.5)
    last = trial.next_beat()
    if not 0.9 * states <= last.states - first.states <= 1.1 * states:
        raise Failure(f"silent twins published {last.states - first.states} states, not {states}")
    return 100 * (last.processor_seconds - first.processor_seconds) / (last.time - first.time)


def idle() -> list[Row]:
    """A silent twin publishes a state a second for a minute, and from then on one a minute."""
    with new_trial() as trial:
        trial.start_twind()
        trial.run(4, Traffic(10_000, 1))
        trial.run(20)
        predicting = share_of_core(trial, 20, 200_000)
        trial.run(30)
        resting = share_of_core(trial, 60, 10_000)
    return [Row("10,000 idle twins: share of a core", "%", resting),
            Row("The same in their first minute of silence, at a state a second", "%", predicting)]


def delay(wire: Wire, voltage: float) -> float:
    """Seconds from sending a reading to hearing the state, or the echo, that has its voltage."""
    packet = publication(topic_of(0), reading(time.time(), voltage))
    sent = time.perf_counter()
    wire.send(packet)
    while time.perf_counter() - sent < 10:
        messages, came = wire.read(1), time.perf_counter()
        states = [json.loads(payload) for topic, payload in messages if topic.endswith("/state")]
        if any(state.get("values", state)["voltage"] == voltage for state in states):
            return came - sent
    raise Failure("no state came")


def delays(start: Start, hertz: int, count: int) -> list[float]:
    found = []
    with new_trial() as trial:
        start(trial)
        began = time.monotonic()
        for number in range(count + 2):
            time.sleep(max(0, began + number / hertz - time.monotonic()))
            found.append(delay(trial.wire, 12 + number / 2**20))
    return found[2:]  # The first makes the twin.


def latency() -> list[Row]:
    rows = []
    for hertz, count in ((1, 30), (100, 1000), (1000, 5000)):
        ours, bare = (statistics.quantiles(delays(start, hertz, count), n=100, method="inclusive")
                      for start in (lambda trial: trial.start_twind('publish = "each"'),
                                    lambda trial: trial.start_bare_paho(1)))
        case = f"Reading to state at {hertz:,} Hz, beside a Paho echo"
        rows += [Row(f"{case}: median", "s", ours[49], bare[49], most=1.5),
                 Row(f"{case}: p99", "s", ours[98], bare[98])]
    return rows
