"""A twin's extended Kalman filter as C that CasADi generates. Usage: filter_casadi.py PLANT FOLDER

FOLDER has the log, rows.txt, and twind's estimates of it, table.csv. It gets filter.so, with the
fewest Runge-Kutta steps at which the two filters agree. That number is printed.
"""

import pathlib
import subprocess
import sys
from typing import Any

import casadi as ca
import numpy as np

from tools.benchmarks.baselines.plants import PLANTS, Plant

MOST_SUBSTEPS = 16
SHARE_OF_SD = 0.01

# The belief is the augmented state, and then the upper triangle of its covariance by columns.
LOOP = """
#include <string.h>

int pass(const double* rows, int count, double* values_and_sds) {
  double beliefs[2][sizeof start / sizeof *start], work[later_step_SZ_W + 1];
  casadi_int whole_work[later_step_SZ_IW + 1];
  const double* in[later_step_SZ_ARG];
  double* out[later_step_SZ_RES];
  memcpy(beliefs[0], start, sizeof start);
  for (int i = 0; i < count; ++i, rows += WIDTH) {
    in[0] = beliefs[i % 2];
    in[1] = i > 0 ? rows - WIDTH : rows;
    in[2] = rows;
    out[0] = beliefs[(i + 1) % 2];
    (i > 0 ? later_step : first_step)(in, out, whole_work, work, 0);
  }
  for (int k = 0; k < SIZE; ++k) {
    values_and_sds[k] = beliefs[count % 2][k];
    values_and_sds[SIZE + k] = sqrt(beliefs[count % 2][SIZE + k * (k + 3) / 2]);
  }
  return 2 * SIZE;
}
"""


def packed(x: Any, p: Any) -> Any:
    return ca.vertcat(x, *(p[:column + 1, column] for column in range(x.numel())))


def symmetric(p: Any) -> Any:
    """From the upper triangle, so that the lower one is never computed."""
    return ca.triu2symm(ca.triu(p))


def filter_step(plant: Plant, substeps: int) -> Any:
    """From a belief, its row and the next row to the next belief. With no substeps, only corrects.

    The process noise is by the trapezoidal rule, and readings are fused one at a time.
    """
    names = list(plant.augmented)
    x = ca.SX.sym("x", len(names))
    p = ca.triu2symm(ca.SX.sym("p", ca.Sparsity.upper(len(names))))
    last, row = (ca.SX.sym(name, 1 + len(plant.inputs) + len(plant.noises)) for name in "ab")
    belief = packed(x, p)
    if substeps > 0:
        values = dict(zip(names + plant.inputs, ca.vertsplit(x) + ca.vertsplit(last[1:])))
        after = plant.advance(values, plant.period, substeps)
        moved = ca.vertcat(*(after[name] for name in names))
        flow = ca.jacobian(moved, x)
        drifts = np.array([entry["drift"] for entry in plant.augmented.values()])
        half = ca.diag(drifts**2 * plant.period / 2)
        x, p = moved, symmetric(flow @ (p + half) @ flow.T + half)
    for (name, noise), reading in zip(plant.noises.items(),
                                      ca.vertsplit(row[1 + len(plant.inputs):])):
        at = names.index(name)
        gain = p[:, at] * (1 / (p[at, at] + noise**2))
        x, p = x + gain * (reading - x[at]), symmetric(p - gain @ p[at, :])
    return ca.Function("later_step" if substeps > 0 else "first_step", [belief, last, row],
                       [packed(x, p)], {"cse": True})


def first_belief(plant: Plant) -> Any:
    entries = plant.augmented.values()
    return packed(ca.DM([one["value"] for one in entries]),
                  ca.DM(np.diag([one["sd"]**2 for one in entries])))


def agrees(plant: Plant, step: Any, rows: Any, table: Any) -> bool:
    """In every estimate and sd, all through the second half of the log."""
    first = filter_step(plant, 0)(first_belief(plant), rows[0], rows[0])
    half, size = len(rows) // 2, len(plant.augmented)
    beliefs = step.mapaccum(len(rows) - 1)(first, rows[:-1].T, rows[1:].T).full()[:, -half:]
    for k, name in enumerate(plant.augmented):
        value, sd = table[name][-half:], table[name + "_sd"][-half:]
        misses = [beliefs[k] - value, np.sqrt(np.abs(beliefs[size + k * (k + 3) // 2])) - sd]
        if not np.all(np.abs(misses) < SHARE_OF_SD * sd):
            return False
    return True


def build(plant: Plant, step: Any, folder: pathlib.Path) -> None:
    code = ca.CodeGenerator("filter.c", {"with_header": True})
    code.add(step)
    code.add(filter_step(plant, 0))
    code.generate(f"{folder}/")
    start = ", ".join(map(repr, first_belief(plant).nonzeros()))
    (folder / "pass.c").write_text(
        f'#include "filter.c"\n#include "filter.h"\n'
        f"enum {{ SIZE = {len(plant.augmented)}, WIDTH = {step.numel_in(1)} }};\n"
        f"static const double start[] = {{{start}}};\n{LOOP}")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-fno-semantic-interposition", "pass.c", "-lm",
                    "-o", "filter.so"], cwd=folder, check=True)


def main() -> None:
    plant, folder = PLANTS[sys.argv[1]], pathlib.Path(sys.argv[2])
    rows = np.loadtxt(folder / "rows.txt", skiprows=1)
    table = np.genfromtxt(folder / "table.csv", delimiter=",", names=True)
    for substeps in range(1, MOST_SUBSTEPS + 1):
        step = filter_step(plant, substeps)
        if agrees(plant, step, rows, table):
            build(plant, step, folder)
            print(substeps)
            return
    sys.exit(f"CasADi's filter differs from twind's, even with {MOST_SUBSTEPS} steps to a row")


if __name__ == "__main__":
    main()
