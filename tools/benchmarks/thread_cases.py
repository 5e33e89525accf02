"""Two threads beside one. Each case gives the rows of one round."""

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
from tools.benchmarks.traffic import STEADY_SPEED, Traffic
from tools.benchmarks.trial import Trial, new_trial
from tools.process.programs import Failure


def large_twin(folder: pathlib.Path) -> pathlib.Path:
    """The motor with the model of 50 states, each of which has stated noise."""
    twin = folder / "large.toml"
    text = MOTOR.read_text().replace('"dc_motor"', f'"{HERE / "hot_shaft.toml"}"')
    heat = "".join(f"\n{name} = {{ sd = 1, drift = 0.01 }}" for name in ("rise", "shaft"))
    twin.write_text(text.replace("[states]", "[states]" + heat))
    return twin


def with_threads(count: int, start: Start) -> Start:
    def started(trial: Trial) -> None:
        with mock.patch.dict(os.environ, TWIND_THREADS=str(count)):
            start(trial)
    return started


def samples_a_second(threads: int) -> float:
    """Of 50 large twins, in a flood. Each has some samples waiting, but no more as time goes on."""
    traffic = Traffic(50, 400)
    with new_trial() as trial:
        with_threads(threads, lambda one: one.start_twind(motor=large_twin(one.folder)))(trial)
        trial.run(5, traffic)
        first = trial.next_beat(traffic)
        trial.run(9.5, traffic)
        last = trial.next_beat(traffic)
    if last.counts["overflow"] == first.counts["overflow"]:
        raise Failure("the traffic was not too much for the large twins")
    if last.states - first.states < 0.9 * traffic.motors * (last.time - first.time):
        raise Failure("the large twins did not publish a state a second")
    return (last.counts["accepted"] - first.counts["accepted"]) / (last.time - first.time)


def threads() -> list[Row]:
    one = under_load(with_threads(1, Trial.start_twind), Traffic(1000, 10), 3)
    default = under_load(Trial.start_twind, Traffic(1000, 10), 3)
    return [Row("Twins of 50 states: samples with `--threads 2`, beside 1", "/s",
                samples_a_second(2), samples_a_second(1), least=1.6),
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
            rows.append(Row(f"`{command}` on ten such twins: two cores, beside one", "s", two, one,
                            True))
    return rows
