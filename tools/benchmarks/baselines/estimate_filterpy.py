"""`twind estimate motor.toml LOG` as a script. Usage: estimate_filterpy.py LOG"""

import csv
import sys

from tools.benchmarks.baselines.motor_filterpy import NAMES, Motor


def main() -> None:
    motor = Motor()
    table = csv.writer(sys.stdout)
    table.writerow(["id", "time", *NAMES, *(f"{name}_sd" for name in NAMES)])
    with open(sys.argv[1], newline="") as log:
        for row in csv.DictReader(log):
            motor.take(float(row["timestamp"]), float(row["voltage"]), float(row["speed"]))
            values, sd = motor.estimates()
            table.writerow(["motor", row["timestamp"], *values, *sd])


if __name__ == "__main__":
    main()
