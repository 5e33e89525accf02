"""Times a step of the twin of fmu_motor.toml, as one would write it with FMPy and FilterPy."""

import json
import math
import shutil
import sys
import time
from typing import Any

import fmpy
import numpy as np
from filterpy.kalman import ExtendedKalmanFilter
from scipy.linalg import expm

GIVEN = {"R0": 2.0, "L": 0.004, "J": 5e-4, "C": 2e4}
COLUMNS = ("current", "_D_outputAlias_speed", "_D_outputAlias_T", "b")
DRIFT = np.diag([0, 0.1**2, 0, 1e-7**2])
SPEED = np.array([[0.0, 1.0, 0.0, 0.0]])


class FmuMotor:
    """One linearisation a step, by forward differences, and then as in motor_filterpy.py."""

    def __init__(self, folder: str) -> None:
        description = fmpy.read_model_description(folder)
        reference = {each.name: each.valueReference for each in description.modelVariables}
        self._columns = [reference[name] for name in COLUMNS]
        self._rates = [reference[f"der({name})"] for name in COLUMNS[:3]]
        self._fmu = fmpy.instantiate_fmu(folder, description, "ModelExchange")
        self._fmu.setReal([reference[name] for name in GIVEN], list(GIVEN.values()))
        self._fmu.setupExperiment(startTime=0)
        self._fmu.enterInitializationMode()
        self._fmu.exitInitializationMode()
        self._fmu.enterContinuousTimeMode()
        self.filter = ExtendedKalmanFilter(dim_x=4, dim_z=1)
        self.filter.x = np.array([1.7, 171.4, 293.15, 5.5e-4])
        self.filter.P = np.diag([0.1**2, 5.0**2, 0, 1e-4**2])
        self.filter.R = np.array([[2.0**2]])

    def _rates_at(self, point: Any) -> Any:
        self._fmu.setReal(self._columns, point.tolist())
        return np.array(self._fmu.getReal(self._rates))

    def predict(self, seconds: float) -> None:
        start = self.filter.x
        matrix = np.zeros((5, 5))
        matrix[:3, 4] = rates = self._rates_at(start)
        for column in range(4):
            moved = start.copy()
            moved[column] *= 1 + 1e-7
            matrix[:3, column] = (self._rates_at(moved) - rates) / (moved[column] - start[column])
        half = expm(seconds / 2 * matrix)
        whole = half @ half
        midway, flow = half[:4, :4], whole[:4, :4]
        self.filter.F = flow
        self.filter.Q = seconds / 6 * (
            DRIFT + 4 * midway @ DRIFT @ midway.T + flow @ DRIFT @ flow.T)
        self.filter.predict()
        self.filter.x = start + whole[:4, 4]


def main() -> None:
    """The readings are those of filter_benchmarks.cpp, so the answers can be compared."""
    speeds = [1200 / 7 + math.sqrt(8) * math.sin(i * i) for i in range(4096)]
    folder = fmpy.extract(sys.argv[1])
    motor = FmuMotor(folder)
    began = time.process_time()
    for i, speed in enumerate(speeds):
        if i > 0:
            motor.predict(0.01)
        motor.filter.update(speed, lambda _: SPEED, lambda x: x[1:2])
    seconds = (time.process_time() - began) / len(speeds)
    shutil.rmtree(folder)
    print(json.dumps(
        {"seconds": seconds, "b": motor.filter.x[3], "b_sd": math.sqrt(motor.filter.P[3, 3])}))


if __name__ == "__main__":
    main()
