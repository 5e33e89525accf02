"""Where the programs under test are."""

import os
import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parents[1] / os.environ.get("TWIND_BUILD", "build")
MOTOR = HERE / "motor.toml"
SELF_TUNING = HERE / "self_tuning.toml"


def baseline(name: str) -> list[str]:
    """The command that runs one of the Python baselines, from the top of the tree."""
    # On matrices this small, further threads of the linear algebra only burn time.
    return ["env", "OMP_NUM_THREADS=1", sys.executable, "-m", f"tools.benchmarks.baselines.{name}"]
