"""The forecast of forecast_benchmarks.cpp in vectorised NumPy."""

import json
import time
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

MEMBERS = 1000
OUTPUTS, CELLS_PER_OUTPUT, STEPS_PER_CELL = 100, 3, 100
STEP = 0.002
SPEED = 1200 / 7


def rates(current: Values, speed: Values, drag: Values) -> tuple[Values, Values]:
    return 3000 - 500 * current - 12.5 * speed, 100 * current - drag * speed


def cross_cell(current: Values, speed: Values, drag: Values) -> None:
    for _ in range(STEPS_PER_CELL):
        a1, b1 = rates(current, speed, drag)
        a2, b2 = rates(current + STEP / 2 * a1, speed + STEP / 2 * b1, drag)
        a3, b3 = rates(current + STEP / 2 * a2, speed + STEP / 2 * b2, drag)
        a4, b4 = rates(current + STEP * a3, speed + STEP * b3, drag)
        current += STEP / 6 * (a1 + 2 * (a2 + a3) + a4)
        speed += STEP / 6 * (b1 + 2 * (b2 + b3) + b4)


def forecast() -> float:
    """Returns the width of the speed's last band."""
    random = np.random.default_rng(1)
    current = random.normal(SPEED / 100, 0.1, MEMBERS)
    speed = random.normal(SPEED, 1, MEMBERS)
    friction = random.normal(5e-4, 1e-5, MEMBERS)
    root = (STEP * STEPS_PER_CELL) ** 0.5
    bands = []
    for output in range(OUTPUTS + 1):
        for _ in range(CELLS_PER_OUTPUT if output else 0):
            cross_cell(current, speed, 2000 * friction)
            speed += random.normal(0, 0.1 * root, MEMBERS)
            friction += random.normal(0, 1e-7 * root, MEMBERS)
        bands.append(np.percentile([speed, current, 0.05 * current, friction], [5, 50, 95], axis=1))
    return float(bands[-1][2, 0] - bands[-1][0, 0])


def main() -> None:
    start = time.process_time()
    band = forecast()
    print(json.dumps({"seconds": time.process_time() - start, "band": band}))


if __name__ == "__main__":
    main()
