"""The twin of motor.toml as one would write it with FilterPy. Run alone, it times a step."""

import json
import math
import time

import numpy as np
from filterpy.kalman import ExtendedKalmanFilter
from scipy.linalg import expm

R, L, K, J = 2.0, 0.004, 0.05, 5e-4
DRIFT = np.diag([0, 0.1**2, 1e-7**2])
SPEED = np.array([[0.0, 1.0, 0.0]])
NAMES = ("current", "speed", "b", "torque")


class Motor:
    """Estimates current, speed and friction from voltage and speed."""

    def __init__(self) -> None:
        self.filter = ExtendedKalmanFilter(dim_x=3, dim_z=1)
        self.filter.x = np.array([1.7, 171.4, 5.5e-4])
        self.filter.P = np.diag([0.1**2, 5.0**2, 1e-4**2])
        self.filter.R = np.array([[2.0**2]])
        self.voltage = 0.0
        self.time: float | None = None

    def take(self, stamp: float, voltage: float, speed: float) -> None:
        if self.time is not None:
            self._predict(stamp - self.time)
        self.time, self.voltage = stamp, voltage
        self.filter.update(speed, lambda _: SPEED, lambda x: x[1:2])

    def estimates(self) -> tuple[list[float], list[float]]:
        """The values and the sd of NAMES."""
        values, sd = self.filter.x.tolist(), np.sqrt(self.filter.P.diagonal()).tolist()
        return [*values, K * values[0]], [*sd, K * sd[0]]

    # The motor is stiff, so a step needs the matrix exponential. The last column carries the
    # state, and Simpson's rule carries the noise.
    def _predict(self, seconds: float) -> None:
        start = self.filter.x
        current, speed, b = start.tolist()
        half = expm(seconds / 2 * np.array([
            [-R / L, -K / L, 0, (self.voltage - R * current - K * speed) / L],
            [K / J, -b / J, -speed / J, (K * current - b * speed) / J],
            [0, 0, 0, 0],
            [0, 0, 0, 0]]))
        whole = half @ half
        midway, flow = half[:3, :3], whole[:3, :3]
        self.filter.F = flow
        self.filter.Q = seconds / 6 * (
            DRIFT + 4 * midway @ DRIFT @ midway.T + flow @ DRIFT @ flow.T)
        self.filter.predict()
        self.filter.x = start + whole[:3, 3]


def main() -> None:
    """The readings are those of filter_benchmarks.cpp, so the answers can be compared."""
    speeds = [1200 / 7 + math.sqrt(8) * math.sin(i * i) for i in range(4096)]
    motor = Motor()
    began = time.process_time()
    for i, speed in enumerate(speeds):
        motor.take(0.01 * i, 12.0, speed)
    seconds = (time.process_time() - began) / len(speeds)
    values, sd = motor.estimates()
    print(json.dumps({"seconds": seconds, "b": values[2], "b_sd": sd[2]}))


if __name__ == "__main__":
    main()
