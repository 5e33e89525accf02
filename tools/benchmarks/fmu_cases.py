"""The twin of an FMU that OpenModelica has exported. Each case gives the rows of one round."""

import json
import os
import pathlib

from tools.benchmarks.figures import Row
from tools.benchmarks.live_cases import MIB
from tools.benchmarks.offline_cases import check_friction, in_process, output_of
from tools.benchmarks.setting import BUILD, HERE
from tools.benchmarks.traffic import Traffic
from tools.benchmarks.trial import new_trial

MODELICA = pathlib.Path(os.environ.get("TWIND_MODELICA", BUILD / "modelica"))
FMU = BUILD / "Motor.fmu"
SETTLING, HALF = 120.0, 30.0  # Seconds.


def exported_twin() -> pathlib.Path:
    """Installs OpenModelica and FMPy, and exports the motor, unless that has been done."""
    output_of(str(HERE.parent / "export_fmu.sh"), str(BUILD))
    twin = BUILD / "fmu_motor.toml"
    twin.write_text((HERE / twin.name).read_text().replace('"Motor.fmu"', json.dumps(str(FMU))))
    return twin


def fmu_step() -> list[Row]:
    os.environ["TWIND_FMU_TWIN"] = str(exported_twin())
    ours, = in_process("^fmu_filter_step")
    theirs = json.loads(output_of("env", "OMP_NUM_THREADS=1", str(MODELICA / "bin/python"), "-B",
                                  str(HERE / "baselines/motor_fmpy.py"), str(FMU)))
    check_friction(ours, theirs)
    return [Row("Filter step of an FMU, beside FMPy with FilterPy", "s", ours["seconds"],
                theirs["seconds"], True, least=30)]


def fmu_fleet() -> list[Row]:
    twin, traffic = exported_twin(), Traffic(1000, 10)
    with new_trial() as trial:
        trial.start_twind(motor=twin)
        beats = []
        for seconds in (SETTLING, HALF, HALF):
            trial.run(seconds, traffic)
            beats.append(trial.next_beat(traffic))
        trial.next_beat()
        accepted = trial.next_beat().counts["accepted"]
    first, middle, last = beats
    share = 100 * (last.processor_seconds - first.processor_seconds) / (last.time - first.time)
    return [Row("1,000 such twins at 10 Hz: share of a core", "%", share),
            Row("Their memory, beside 30 s earlier", "B", last.resident_mib * MIB,
                middle.resident_mib * MIB, most=1.02),
            Row("Samples that they lost", "", 2 * traffic.sent - accepted, most=0)]
