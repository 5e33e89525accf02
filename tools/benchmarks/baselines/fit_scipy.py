"""`twind fit two_masses.toml LOG` with SciPy and a Kalman filter in NumPy. Usage: fit_scipy.py LOG

The unknowns are twind's: four parameters, the walls' drift, the sensor's noise and both starts.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize

from tools.benchmarks.baselines.plants import PLANTS

PLANT = PLANTS["two_masses"]
PARAMETERS = ("Ro", "Ri", "Cw", "Ci")
MOST_LOG_FACTOR = 5


def read_log() -> Any:
    return np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)


def misfit(point: Any, rows: Any) -> float:
    """Twice the negative log-likelihood, which as in twind lacks the first variance's term."""
    ro, ri, cw, ci, drift, noise = np.exp(point[:6])
    a = np.array([[-(1 / ro + 1 / ri) / cw, 1 / ri / cw], [1 / ri / ci, -1 / ri / ci]])
    # Van Loan's method.
    blocks = expm(PLANT.period * np.block([[-a, np.diag([drift**2, 0])], [np.zeros((2, 2)), a.T]]))
    flow = blocks[2:, 2:].T
    stir = flow @ blocks[:2, 2:]
    b = np.diag([1 / ro / cw, 1 / ci])
    pushes = rows[:, 1:3] @ np.linalg.solve(a, (flow - np.eye(2)) @ b).T
    x, p, total = point[6:], np.zeros((2, 2)), -2 * math.log(noise)
    for reading, push in zip(rows[:, 3], pushes):
        innovation, variance = reading - x[1], p[1, 1] + noise**2
        total += math.log(variance) + innovation**2 / variance
        gain = p[:, 1] / variance
        x = flow @ (x + gain * innovation) + push
        p = flow @ (p - gain[:, None] * p[1]) @ flow.T + stir
    return float(total)


def search(function: Callable[[Any], Any], rows: Any, has_gradient: bool) -> None:
    """Prints the optimum. What is positive is sought by its logarithm."""
    logs = np.log([*(PLANT.constants[name] for name in PARAMETERS), PLANT.states["Tw"]["drift"],
                   PLANT.noises["T_int"]])
    bounds = [*zip(logs - MOST_LOG_FACTOR, logs + MOST_LOG_FACTOR), (None, None), (None, None)]
    began = time.process_time()
    found = minimize(function, [*logs, PLANT.states["Tw"]["value"], rows[0, 3]], method="L-BFGS-B",
                     jac=has_gradient or None, bounds=bounds)
    print(json.dumps({"search": time.process_time() - began,
                      **dict(zip([*PARAMETERS, "drift", "noise"], np.exp(found.x)))}))


def main() -> None:
    rows = read_log()
    search(lambda point: misfit(point, rows), rows, False)


if __name__ == "__main__":
    main()
