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

from tools.benchmarks.baselines.kalman_casadi import filter_step, filtered, first_belief
from tools.benchmarks.baselines.plants import PLANTS, Plant

MOST_SUBSTEPS = 16
SHARE_OF_SD = 0.01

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


def agrees(plant: Plant, step: Any, rows: Any, table: Any) -> bool:
    """In every estimate and sd, all through the second half of the log."""
    half, size = len(rows) // 2, len(plant.augmented)
    beliefs = filtered(plant, step, rows)[:, -half:]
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
