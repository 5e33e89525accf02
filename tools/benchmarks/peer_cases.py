"""twind beside what a controls engineer would build with CasADi or SciPy."""

import os
import pathlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence

from tools.benchmarks.baselines.plants import PLANTS, Plant
from tools.benchmarks.figures import Row
from tools.benchmarks.offline_cases import TWIND, in_process, output_of
from tools.benchmarks.setting import baseline
from tools.process.programs import Failure

ROWS_OF_A_PASS = 4096


def write_twin_and_log(plant: Plant, rows: Sequence[Sequence[float]],
                       folder: pathlib.Path) -> tuple[str, str]:
    twin, log = folder / "twin.toml", folder / "log.csv"
    shutil.copy(plant.twin_file, twin)
    shutil.copy(plant.model_file, folder)
    header = ["timestamp", *plant.inputs, *plant.noises]
    log.write_text("".join(",".join(map(str, row)) + "\n" for row in (header, *rows)))
    return str(twin), str(log)


def check_near(ours: Mapping[str, float], theirs: Mapping[str, float], name: str,
               most: float) -> None:
    if not abs(ours[name] - theirs[name]) < most:
        raise Failure(f"a peer has {name} = {theirs[name]}, and twind {ours[name]}")


def step_beside_casadi(name: str, title: str) -> Row:
    plant = PLANTS[name]
    rows = plant.simulate(ROWS_OF_A_PASS)
    with tempfile.TemporaryDirectory(prefix="twind-") as path:
        folder = pathlib.Path(path)
        (folder / "table.csv").write_text(
            output_of(TWIND, "estimate", "--id=peer", *write_twin_and_log(plant, rows, folder)))
        counts = [len(plant.inputs), len(plant.noises)]
        (folder / "rows.txt").write_text(
            "".join(" ".join(map(str, row)) + "\n" for row in (counts, *rows)))
        substeps = int(output_of(*baseline("filter_casadi"), name, path))
        os.environ["TWIND_PEER"] = path
        ours, numbered = in_process("^pass_by")
    keys = [*plant.augmented, *(f"{one}_sd" for one in plant.augmented)]
    theirs = {key: numbered[str(i)] for i, key in enumerate(keys)}
    for key in keys:
        check_near(ours, theirs, key, 0.01 * ours[key.removesuffix("_sd") + "_sd"])
    return Row(f"Filter step of {title}, beside C from CasADi with {substeps} × RK4", "s",
               ours["seconds"] / len(rows), numbered["seconds"] / len(rows), most=1)


def casadi_step() -> list[Row]:
    return [step_beside_casadi("motor", "the motor"),
            step_beside_casadi("reactors", "three reactors")]
