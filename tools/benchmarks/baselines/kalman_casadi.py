"""The extended Kalman filter in CasADi's symbols.

A belief is the augmented state x, and then the upper triangle of its covariance p, by columns.
"""

from typing import Any

import casadi as ca

from tools.benchmarks.baselines.plants import Plant, Values


def packed(x: Any, p: Any) -> Any:
    return ca.vertcat(x, *(p[:column + 1, column] for column in range(x.numel())))


def unpacked(belief: Any, size: int) -> tuple[Any, Any]:
    return belief[:size], ca.triu2symm(ca.SX(ca.Sparsity.upper(size), belief[size:]))


def any_belief(size: int) -> Any:
    return ca.SX.sym("belief", size * (size + 3) // 2)


def first_belief(plant: Plant) -> Any:
    entries = plant.augmented.values()
    return packed(ca.DM([one["value"] for one in entries]),
                  ca.densify(ca.diag([one["sd"]**2 for one in entries])))


def predicted(plant: Plant, belief: Any, given: Values, seconds: float, substeps: int,
              drifts: Any = None) -> Any:
    """The transition is the derivative of the step, and the noise is by the trapezoidal rule."""
    names = list(plant.augmented)
    x, p = unpacked(belief, len(names))
    after = plant.advance({**given, **dict(zip(names, ca.vertsplit(x)))}, seconds, substeps)
    moved = ca.vertcat(*(after[name] for name in names))
    flow = ca.jacobian(moved, x)
    if drifts is None:
        drifts = ca.DM([entry["drift"] for entry in plant.augmented.values()])
    half = ca.diag(drifts**2 * seconds / 2)
    return packed(moved, flow @ (p + half) @ flow.T + half)


def corrected(plant: Plant, belief: Any, name: str, reading: Any,
              noise: Any) -> tuple[Any, Any, Any]:
    """The belief after one reading, the innovation, and its variance."""
    x, p = unpacked(belief, len(plant.augmented))
    at = list(plant.augmented).index(name)
    innovation, variance = reading - x[at], p[at, at] + noise**2
    gain = p[:, at] * (1 / variance)
    return packed(x + gain * innovation, p - gain @ p[at, :]), innovation, variance


def filter_step(plant: Plant, substeps: int) -> Any:
    """From a belief, its row and the next row, to the next belief. With 0, it only corrects."""
    belief = before = any_belief(len(plant.augmented))
    last, row = (ca.SX.sym(name, 1 + len(plant.inputs) + len(plant.noises)) for name in "ab")
    if substeps > 0:
        inputs = dict(zip(plant.inputs, ca.vertsplit(last[1:])))
        belief = predicted(plant, belief, inputs, plant.period, substeps)
    for (name, noise), reading in zip(plant.noises.items(),
                                      ca.vertsplit(row[1 + len(plant.inputs):])):
        belief, _, _ = corrected(plant, belief, name, reading, noise)
    return ca.Function("later_step" if substeps > 0 else "first_step", [before, last, row],
                       [belief], {"cse": True})


def filtered(plant: Plant, step: Any, rows: Any) -> Any:
    """A column of belief for each row after the first."""
    first = filter_step(plant, 0)(first_belief(plant), rows[0], rows[0])
    return step.mapaccum(len(rows) - 1)(first, rows[:-1].T, rows[1:].T).full()
