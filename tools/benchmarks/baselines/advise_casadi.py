"""`twind advise preheating.toml LOG preheating.json` with CasADi's Opti and IPOPT.

Usage: advise_casadi.py LOG

The filter's covariance is carried along the plan, and the mean keeps a Gaussian back-off from the
limit. The risk is shared between the instants that are checked, by Boole's inequality.
"""

import json
import statistics
import sys
import time

import casadi as ca
import numpy as np

from tools.benchmarks.baselines.kalman_casadi import any_belief, filter_step, filtered, predicted
from tools.benchmarks.baselines.plants import HOUR, PLANTS, price_at

PLANT = PLANTS["preheating"]
EVERY, CHOICES, MOST_POWER = HOUR // 2, 18, 6000
WARM, WARM_FROM, RISK = 21, 8 * HOUR, 0.05


def main() -> None:
    imported = time.process_time()
    rows = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    now, _, outdoors, *_ = rows[-1]
    symbol, inputs = any_belief(len(PLANT.augmented)), ca.SX.sym("inputs", len(PLANT.inputs))
    predict = ca.Function("predict", [symbol, inputs], [
        predicted(PLANT, symbol, dict(zip(PLANT.inputs, ca.vertsplit(inputs))), EVERY, 1)])
    back_off = statistics.NormalDist().inv_cdf(1 - RISK / (CHOICES + 1 - WARM_FROM // EVERY))

    problem = ca.Opti()
    shares = problem.variable(CHOICES)
    problem.subject_to(problem.bounded(0, shares, 1))
    belief = filtered(PLANT, filter_step(PLANT, 1), rows)[:, -1]
    for k in range(CHOICES):
        belief = predict(belief, ca.vertcat(MOST_POWER * shares[k], outdoors,
                                            price_at(now + k * EVERY)))
        if (k + 1) * EVERY >= WARM_FROM:
            problem.subject_to(belief[0] - back_off * ca.sqrt(belief[len(PLANT.augmented)]) >= WARM)
    problem.minimize(belief[1])
    problem.solver("ipopt", {"expand": True, "print_time": False, "record_time": True},
                   {"print_level": 0, "sb": "yes"})
    solution = problem.solve()
    powers = MOST_POWER * np.clip(solution.value(shares), 0, 1)
    print(json.dumps({
        "import": imported, "search": solution.stats()["t_proc_total"],
        "plan": [{"after": k * EVERY, "values": {"heater": power}}
                 for k, power in enumerate(powers)]}))


if __name__ == "__main__":
    main()
