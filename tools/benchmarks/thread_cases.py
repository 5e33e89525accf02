"""Two threads beside one. Each case gives the rows of one round."""

import json
import os
import pathlib
import random
import tempfile
import time
from unittest import mock

from tools.benchmarks.figures import Row
from tools.benchmarks.live_cases import Start, under_load
from tools.benchmarks.offline_cases import TWIND, output_of
from tools.benchmarks.setting import HERE, MOTOR
from tools.benchmarks.traffic import STEADY_SPEED, Traffic, reading, topic_of
from tools.benchmarks.trial import Trial, new_trial
from tools.benchmarks.wire import publication
from tools.process.programs import PATIENCE, Failure

TWINS = 100
STORED = 200  # Readings of each, at 10 Hz.
LAST_VOLTAGE = 12.001


def large_twin(folder: pathlib.Path) -> pathlib.Path:
    """The motor with the model of 50 states, each of which has stated noise."""
    twin = folder / "large.toml"
    text = MOTOR.read_text().replace('"dc_motor"', f'"{HERE / "hot_shaft.toml"}"')
    heat = "".join(f"\n{name} = {{ sd = 1, drift = 0.01 }}" for name in ("rise", "shaft"))
    twin.write_text(text.replace("[states]", "[states]" + heat))
    return twin


def start_large_twins(trial: Trial) -> None:
    trial.start_twind(motor=large_twin(trial.folder))


def with_threads(count: int, start: Start) -> Start:
    def started(trial: Trial) -> None:
        with mock.patch.dict(os.environ, TWIND_THREADS=str(count)):
            start(trial)
    return started


def pace_in_a_backlog(threads: int) -> float:
    """Samples a second, from sending what the twins' gateways have stored until all are current."""
    current: set[str] = set()

    def hear(payload: bytes) -> None:
        state = json.loads(payload)
        if "behind" not in state and state["values"]["voltage"] == LAST_VOLTAGE:
            current.add(state["id"])

    with new_trial() as trial:
        with_threads(threads, start_large_twins)(trial)
        trial.on_state = hear
        now = time.time()
        batch = ",".join(reading(now - age / 10, 12 if age > 1 else LAST_VOLTAGE)
                         for age in range(STORED, 0, -1))
        began = time.monotonic()
        trial.wire.send(b"".join(publication(topic_of(n), f"[{batch}]") for n in range(TWINS)))
        while len(current) < TWINS:
            if time.monotonic() > began + PATIENCE:
                raise Failure("the large twins did not catch up")
            trial.run(0.01)
        return 2 * STORED * TWINS / (time.monotonic() - began)


def pace_in_a_flood(threads: int) -> float:
    """Samples a second that are taken of live traffic, while the twins stay on time."""
    traffic = Traffic(TWINS, 50, 4)
    with new_trial() as trial:
        with_threads(threads, start_large_twins)(trial)
        trial.run(9, traffic)
        first = trial.next_beat(traffic)
        trial.run(5.5, traffic)
        last = trial.next_beat(traffic)
    if last.counts["overflow"] == first.counts["overflow"]:
        raise Failure("the traffic was not too much for the large twins")
    if last.states - first.states < 0.9 * TWINS * (last.time - first.time):
        raise Failure("the large twins did not publish a state a second")
    return (last.counts["accepted"] - first.counts["accepted"]) / (last.time - first.time)


def threaded_backlog() -> list[Row]:
    return [Row("Twins of 50 states, in a backlog: samples with `--threads 2`, beside 1", "/s",
                pace_in_a_backlog(2), pace_in_a_backlog(1), least=1.6)]


def threads() -> list[Row]:
    one = under_load(with_threads(1, Trial.start_twind), Traffic(1000, 10), 3)
    default = under_load(Trial.start_twind, Traffic(1000, 10), 3)
    return [Row("Twins of 50 states, in a live flood: the same", "/s", pace_in_a_flood(2),
                pace_in_a_flood(1), least=1.6),
            Row("1,000 motors: a message with the default threads, beside 1", "s",
                default.seconds, one.seconds, most=1.1)]


def on_cores(count: int, *argv: str) -> tuple[float, str]:
    """The time on the wall clock, and the output."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
    began = time.monotonic()
    output = output_of("taskset", "-c", cores, TWIND, *argv)
    return time.monotonic() - began, output


def fleet_logs() -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        twin, log = large_twin(pathlib.Path(name)), pathlib.Path(name, "fleet.csv")
        log.write_text("id,timestamp,voltage,speed\n" + "".join(
            f"m{motor},{tick / 10},12,{random.gauss(STEADY_SPEED, 2):.2f}\n"
            for tick in range(600) for motor in range(10)))
        for command, *flags in (["estimate"], ["backtest", "--horizon", "1s", "--every", "40s"]):
            (one, expected), (two, output) = (
                on_cores(count, command, str(twin), str(log), *flags) for count in (1, 2))
            if output != expected:
                raise Failure(f"{command} gives another result on two cores")
            rows.append(Row(f"`{command}` on ten twins of 50 states: two cores, beside one",
                            "s", two, one, True))
    return rows
