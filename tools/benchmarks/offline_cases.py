"""The cases that need no broker. Each gives the rows of one round."""

import csv
import json
import math
import pathlib
import random
import subprocess
import tempfile
from typing import Any, NamedTuple

from tools.benchmarks.figures import Row
from tools.benchmarks.setting import BUILD, MOTOR, baseline
from tools.benchmarks.traffic import STEADY_SPEED
from tools.process.programs import Failure

TWIND = str(BUILD / "twind")
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
LONGEST_RUN = 1800  # Seconds.


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


def output_of(*argv: str) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True,
                          timeout=LONGEST_RUN).stdout


def cost_of(output: pathlib.Path, *argv: str) -> Cost:
    """By GNU time, since a child of this process would start with our own peak of memory."""
    usage = output.with_suffix(".usage")
    with output.open("w") as file:
        subprocess.run(["time", "-o", str(usage), "-f", "%U %S %M", *argv], check=True,
                       stdout=file, timeout=LONGEST_RUN)
    user, system, kib = map(float, usage.read_text().split())
    return Cost(user + system, 1024 * kib)


def in_process(names: str) -> list[dict[str, Any]]:
    """The C++ cases that match, in the order of the source, each with its `seconds`."""
    with tempfile.NamedTemporaryFile(prefix="twind-") as file:  # The log shares standard output.
        output_of(str(BUILD / "benchmarks"), f"--benchmark_filter={names}",
                  f"--benchmark_out={file.name}")
        results: list[dict[str, Any]] = json.load(file)["benchmarks"]
    for result in results:
        if result.get("error_occurred"):
            raise Failure(f"{result['name']}: {result['error_message']}")
        result["seconds"] = result["cpu_time"] * SECONDS_IN[result["time_unit"]]
    return results


def check_friction(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """Equal accuracy: the friction that was learned, and its sd, agree to 1% of that sd."""
    for key in ("b", "b_sd"):
        if not abs(float(ours[key]) - float(theirs[key])) < 0.01 * float(ours["b_sd"]):
            raise Failure(f"a baseline has {key} = {theirs[key]}, and twind {ours[key]}")


def growth(case: str, small: Cost, large: Cost, *, most: float = 10) -> list[Row]:
    return [Row(f"{case}: time", "s", large.seconds, small.seconds, most=most),
            Row(f"{case}: memory", "B", large.peak_bytes, small.peak_bytes, most=10)]


def decoding() -> list[Row]:
    seconds = {one["name"]: one["seconds"] for one in in_process("^decoding")}
    return [Row(f"A reading, {count} to a message: Sparkplug by {way}, beside JSON", "s",
                seconds[f"decoding/{count}/{form}"] / count, seconds[f"decoding/{count}/0"] / count,
                most=1) for count in (2, 100) for form, way in ((1, "alias"), (2, "name"))]


def step() -> list[Row]:
    ours, tuning, by_hand = in_process("^filter_step")
    filterpy = json.loads(output_of(*baseline("motor_filterpy")))
    check_friction(ours, by_hand)
    check_friction(ours, filterpy)
    seconds = ours["seconds"]
    return [Row("Filter step, beside FilterPy", "s", seconds, filterpy["seconds"], True, least=40),
            Row("Filter step, beside Eigen by hand", "s", seconds, by_hand["seconds"], most=1.5),
            Row("Self-tuning step, beside a stated one", "s", tuning["seconds"], seconds, most=3),
            Row("Allocations in a step of either", "",
                max(one["allocations"] / one["iterations"] for one in (ours, tuning)), most=0)]


def write_log(path: pathlib.Path, rows: int) -> str:
    noise = random.Random(1)
    with path.open("w") as log:
        log.write("timestamp,voltage,speed\n")
        log.writelines(f"{i / 100},12,{noise.gauss(STEADY_SPEED, 2):.2f}\n" for i in range(rows))
    return str(path)


def one_motor(folder: pathlib.Path) -> str:
    twin = folder / "motor.toml"
    twin.write_text(MOTOR.read_text().replace("{id}", "motor"))
    return str(twin)


def last_row(table: pathlib.Path) -> dict[str, str]:
    header, *_, last = table.read_text().splitlines()
    return next(csv.DictReader([header, last]))


def estimate() -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        folder = pathlib.Path(name)
        twin, table = one_motor(folder), folder / "table.csv"
        tenth = write_log(folder / "tenth.csv", 100_000)
        million = write_log(folder / "million.csv", 1_000_000)
        small = cost_of(table, TWIND, "estimate", twin, tenth)
        large = cost_of(table, TWIND, "estimate", twin, million)
        ours = last_row(table)
        script = cost_of(table, *baseline("estimate_filterpy"), million)
        check_friction(ours, last_row(table))
        short = cost_of(table, TWIND, "estimate", twin, tenth, "--smooth")
        long = cost_of(table, TWIND, "estimate", twin, million, "--smooth")
    return [Row("`estimate` on a million rows, beside Python", "s", large.seconds, script.seconds,
                True, least=20),
            *growth("1,000,000 rows, beside 100,000", small, large),
            *growth("The same, smoothed", short, long)]


def friction() -> list[Row]:
    """An hour at 10 Hz of a motor with dry friction: stuck at 0.2 V, and running at 12."""
    costs = []
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        folder = pathlib.Path(name)
        model = output_of(TWIND, "models", "dc_motor")
        dry = model.replace("- load)", "- load - 0.01*sign(speed))")
        if dry == model:
            raise Failure("dc_motor has no load to put the friction beside")
        (folder / "dry.toml").write_text(dry)
        twin, log = pathlib.Path(one_motor(folder)), folder / "log.csv"
        twin.write_text(twin.read_text().replace('"dc_motor"', '"dry.toml"'))
        for volts, speed in ((0.2, 0), (12, STEADY_SPEED * (1 - 0.01 / 0.3))):
            noise = random.Random(1)
            log.write_text("timestamp,voltage,speed\n" + "".join(
                f"{i / 10},{volts},{noise.gauss(speed, 2):.2f}\n" for i in range(36_000)))
            costs.append(cost_of(folder / "table.csv", TWIND, "estimate", str(twin), str(log)))
    return [Row("A motor with dry friction: an hour parked, beside running", "s",
                costs[0].seconds, costs[1].seconds, most=2)]


def long_form() -> list[Row]:
    costs = []
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        folder = pathlib.Path(name)
        twin, log = folder / "twin.toml", folder / "log.csv"
        twin.write_text('model = "cooling"\ntopic = "plant/{id}"\nstates.T.drift = 0.1\n'
                        'sensors.T = { field = "value", where = { tag = "{id}.T" }, noise = 1 }')
        for rows in (100_000, 1_000_000):
            noise = random.Random(1)
            log.write_text("timestamp,tag,value\n" + "".join(
                f"{i // 1000},k{i % 1000}.T,{noise.gauss(20, 1):.2f}\n" for i in range(rows)))
            costs.append(cost_of(folder / "table.csv", TWIND, "estimate", str(twin), str(log)))
    return growth("1,000,000 rows of 1,000 tags in long form, beside 100,000", *costs)


def forecast() -> list[Row]:
    ours, by_hand = in_process("^forecast")
    numpy = json.loads(output_of(*baseline("forecast_numpy")))
    for theirs in (by_hand, numpy):  # Each band is of 1,000 draws, and so has an sd of 3%.
        if not math.isclose(ours["band"], theirs["band"], rel_tol=0.15):
            raise Failure(f"a baseline's band is {theirs['band']} wide, and twind's {ours['band']}")
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        folder = pathlib.Path(name)
        request, costs = folder / "request.json", []
        command = [TWIND, "forecast", one_motor(folder), write_log(folder / "log.csv", 1000)]
        for members in (1000, 10_000):
            request.write_text(json.dumps({"horizon": "60s", "members": members}))
            costs.append(cost_of(folder / "reply.json", *command, str(request)))
    return [Row("Forecast, beside NumPy", "s", ours["seconds"], numpy["seconds"], True),
            Row("Forecast, beside C++ by hand", "s", ours["seconds"], by_hand["seconds"]),
            *growth("10,000 members, beside 1,000", *costs)]


def line() -> list[Row]:
    part = json.loads(output_of(*baseline("line_simpy"), TWIND).splitlines()[-1])
    return [Row("A part through a line, beside SimPy", "s", part["twind"], part["simpy"], True)]


def service() -> list[Row]:
    thousand, more, late, longer = (Cost(10 * one["seconds"], one["bytes"])
                                    for one in in_process("^fleet"))
    [days] = in_process("^ten_days")
    return [Row("A message with no broker or Paho", "s", thousand.seconds / 10_000),
            *growth("10,000 motors for a second, beside 1,000", thousand, more, most=10.5),
            *growth("A window of 100 s, beside 10 s", late, longer),
            Row("A twin's tenth day, beside its first: time a sample", "s",
                days["day1_us"] * days["time_ratio"] / 1e6, days["day1_us"] / 1e6),
            Row("A twin's tenth day, beside its first: heap", "B",
                days["day1_bytes"] * days["heap_ratio"], days["day1_bytes"])]


def solver() -> list[Row]:
    chain, robertson, field, even, uneven, dense = (
        one["seconds"] for one in in_process("^(chain|whole_run|field)"))
    return [Row("Solver step of a 200-state chain, beside one dense LU", "s", chain, dense, True),
            Row("Robertson's stiff problem to 400,000 s, from its text", "s", robertson),
            Row("A tank and a 200-point pipe to 10 s, from its text", "s", field),
            Row("A reading in a twin of that pipe at 51 points", "s", even),
            Row("The same at uneven gaps", "s", uneven, most=997e-6 / 3)]
