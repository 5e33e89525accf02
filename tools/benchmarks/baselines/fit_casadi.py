"""fit_scipy.py with the likelihood and its gradient compiled by CasADi. Usage: fit_casadi.py LOG"""

import contextlib
import tempfile
from typing import Any

import casadi as ca

from tools.benchmarks.baselines.fit_scipy import PARAMETERS, PLANT, read_log, search
from tools.benchmarks.baselines.kalman_casadi import any_belief, corrected, predicted

SUBSTEPS = 2


def misfit_and_gradient(rows: Any) -> Any:
    belief, row, sizes = any_belief(2), ca.SX.sym("row", 4), ca.SX.sym("sizes", 6)
    *parameters, drift, noise = ca.vertsplit(sizes)
    given = dict(zip([*PARAMETERS, *PLANT.inputs], [*parameters, row[1], row[2]]))
    predict = ca.Function("predict", [belief, row, sizes], [
        predicted(PLANT, belief, given, PLANT.period / SUBSTEPS, 1, ca.vertcat(drift, 0))])
    after, innovation, variance = corrected(PLANT, belief, "T_int", row[3], noise)
    for _ in range(SUBSTEPS):
        after = predict(after, row, sizes)
    step = ca.Function("one_row", [belief, row, sizes],
                       [after, ca.log(variance) + innovation**2 / variance], {"cse": True})
    point = ca.MX.sym("point", 8)
    _, terms = step.mapaccum(len(rows))(ca.vertcat(point[6:], 0, 0, 0), rows.T, ca.exp(point[:6]))
    misfit = ca.sum2(terms) - 2 * point[5]
    return ca.Function("misfit", [point], [misfit, ca.gradient(misfit, point)], {
        "jit": True, "compiler": "shell", "jit_options": {"compiler": "cc", "flags": ["-O2"]}})


def fit(rows: Any) -> None:
    compiled = misfit_and_gradient(rows)
    search(lambda point: tuple(part.full().squeeze() for part in compiled(point)), rows, True)


def main() -> None:
    rows = read_log()
    with tempfile.TemporaryDirectory(prefix="twind-") as folder, contextlib.chdir(folder):
        fit(rows)  # The compiler works in the current folder.


if __name__ == "__main__":
    main()
