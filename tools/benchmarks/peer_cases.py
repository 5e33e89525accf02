"""twind beside what a controls engineer would build with CasADi or SciPy."""

import json
import math
import os
import pathlib
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tools.benchmarks.baselines.plants import PLANTS, Plant
from tools.benchmarks.figures import Row
from tools.benchmarks.offline_cases import TWIND, cost_of, in_process, output_of
from tools.benchmarks.setting import HERE, baseline
from tools.process.programs import Failure

ROWS_OF_A_PASS = 4096
ROWS_OF_A_FIT = 7 * 144  # A week.
ROWS_BEFORE_ADVICE = 46 * 6 + 1  # Until 22:00 on the second day.
MEMBERS_OF_A_CHECK = 10_000


def write_rows(path: pathlib.Path, separator: str, rows: Iterable[Sequence[object]]) -> str:
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return str(path)


def write_log(plant: Plant, rows: Sequence[Sequence[float]], folder: pathlib.Path) -> str:
    return write_rows(folder / "log.csv", ",", [["timestamp", *plant.inputs, *plant.noises], *rows])


def timed_reply(folder: pathlib.Path, *argv: str) -> tuple[float, Any]:
    """The processor time of a whole run, with its children, and the JSON that it prints."""
    seconds = cost_of(folder / "reply.json", *argv).seconds
    return seconds, json.loads((folder / "reply.json").read_text())


def check_near(name: str, ours: float, theirs: float, most: float) -> None:
    if not abs(ours - theirs) < most:
        raise Failure(f"a peer has {name} = {theirs}, and twind {ours}")


def step_beside_casadi(name: str, title: str) -> Row:
    plant = PLANTS[name]
    rows = plant.simulate(ROWS_OF_A_PASS)
    with tempfile.TemporaryDirectory(prefix="twind-") as path:
        folder = pathlib.Path(path)
        twin = str(shutil.copy(plant.twin_file, folder / "twin.toml"))
        shutil.copy(plant.model_file, folder)
        (folder / "table.csv").write_text(
            output_of(TWIND, "estimate", twin, write_log(plant, rows, folder), "--id=peer"))
        write_rows(folder / "rows.txt", " ", [[len(plant.inputs), len(plant.noises)], *rows])
        substeps = int(output_of(*baseline("filter_casadi"), name, path))
        os.environ["TWIND_PEER"] = path
        ours, theirs = in_process("^pass_by")
    for i, key in enumerate([*plant.augmented, *(f"{one}_sd" for one in plant.augmented)]):
        check_near(key, ours[key], theirs[str(i)], 0.01 * ours[key.removesuffix("_sd") + "_sd"])
    return Row(f"Filter step of {title}, beside C from CasADi with {substeps} × RK4", "s",
               ours["seconds"] / len(rows), theirs["seconds"] / len(rows), most=1)


def casadi_step() -> list[Row]:
    return [step_beside_casadi("motor", "the motor"),
            step_beside_casadi("reactors", "three reactors")]


def check_optimum(ours: Mapping[str, Any], theirs: Mapping[str, float]) -> None:
    """Parameters agree to a tenth of their sd. The sizes of errors have none, and agree to 1%."""
    for name, found in ours["parameters"].items():
        check_near(name, found["value"], theirs[name], 0.1 * found["sd"])
    sizes = {"drift": ours["drift"]["Tw"], "noise": ours["sensors"]["T_int"]["noise"]}
    for name, size in sizes.items():
        check_near(name, size, theirs[name], 0.01 * size)


def fit() -> list[Row]:
    plant = PLANTS["two_masses"]
    with tempfile.TemporaryDirectory(prefix="twind-") as path:
        folder = pathlib.Path(path)
        log, report = write_log(plant, plant.simulate(ROWS_OF_A_FIT), folder), folder / "fit.json"
        ours = cost_of(folder / "tuned.toml", TWIND, "fit", str(plant.twin_file), log,
                       "--free", ",".join(plant.truth), "--method", "likelihood",
                       "--report", str(report)).seconds
        numpy, by_numpy = timed_reply(folder, *baseline("fit_scipy"), log)
        compiled, by_casadi = timed_reply(folder, *baseline("fit_casadi"), log)
        for theirs in (by_numpy, by_casadi):
            check_optimum(json.loads(report.read_text()), theirs)
    return [Row("`fit` of a house, beside SciPy with a filter in NumPy", "s", ours, numpy, most=1),
            Row("The same, with a likelihood that CasADi compiles", "s", ours, compiled, most=1),
            Row("The same, beside that search alone", "s", ours, by_casadi["search"])]


def cost_of_plan(twin: str, log: str, plan: Any, folder: pathlib.Path) -> float:
    """By twind's forecast, in which the plan must meet the condition of preheating.json."""
    request = folder / "request.json"
    request.write_text(json.dumps({
        "horizon": "9h", "plan": plan, "members": MEMBERS_OF_A_CHECK, "seed": 2,
        "watch": {"cold": "T < 21 and hour >= 6 and hour < 7"}}))
    reply = json.loads(output_of(TWIND, "forecast", twin, log, str(request)))
    risk = reply["watch"]["cold"]["probability"]
    if not 0 < risk < 0.05 + 3 * math.sqrt(0.05 * 0.95 / MEMBERS_OF_A_CHECK):
        raise Failure(f"a plan leaves the house cold with a probability of {risk}: {plan}")
    first, *_, last = reply["values"]["cost"]["mean"]
    return float(last - first)


def advise() -> list[Row]:
    plant = PLANTS["preheating"]
    with tempfile.TemporaryDirectory(prefix="twind-") as path:
        folder, twin = pathlib.Path(path), str(plant.twin_file)
        log = write_log(plant, plant.simulate(ROWS_BEFORE_ADVICE), folder)
        request = str(HERE / "preheating.json")
        ours, advice = timed_reply(folder, TWIND, "advise", twin, log, request)
        whole, theirs = timed_reply(folder, *baseline("advise_casadi"), log)
        our_cost, their_cost = (cost_of_plan(twin, log, one["plan"], folder)
                                for one in (advice, theirs))
    check_near("cost", our_cost, their_cost, 0.02 * our_cost)
    return [Row("`advise` on preheating, beside CasADi with IPOPT", "s", ours, whole, most=1),
            Row("The same, beside its building and solving", "s", ours, whole - theirs["import"]),
            Row("The same, beside its solving alone", "s", ours, theirs["search"]),
            Row("The cost of the plan, beside that peer's", "", our_cost, their_cost)]
