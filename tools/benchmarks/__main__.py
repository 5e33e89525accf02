"""Measures twind beside its baselines, and prints a table of ratios (docs/performance.md)."""

import argparse
import random
import signal
import subprocess
import sys

from tools.benchmarks import (
    alarm_cases, figures, flood_cases, fmu_cases, live_cases, offline_cases, peer_cases,
    thread_cases, width_cases)
from tools.process.programs import Failure

CASES = {case.__name__: case for case in (
    offline_cases.step, peer_cases.casadi_step, live_cases.fleet, live_cases.qos1_fleet,
    live_cases.tls_fleet, live_cases.memory, live_cases.slow_fleet, live_cases.idle,
    live_cases.batches, thread_cases.threaded_backlog, thread_cases.threads,
    thread_cases.fleet_logs, alarm_cases.clear_alarms,
    alarm_cases.near_alarms, live_cases.latency, flood_cases.flood, flood_cases.single_flood,
    offline_cases.estimate, offline_cases.forecast, offline_cases.line, peer_cases.fit,
    peer_cases.advise, offline_cases.service, offline_cases.long_form, width_cases.width,
    width_cases.wide_logs, offline_cases.solver, offline_cases.friction, offline_cases.decoding,
    fmu_cases.fmu_step, fmu_cases.fmu_fleet)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench.sh", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE",
                        help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N",
                        help="of each case, from 1 to 99 (default: 3)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"no case {unknown[0]!r}; there are {', '.join(CASES)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    random.seed(1)
    print(figures.HEADER, flush=True)
    try:
        for name in arguments.cases or CASES:
            for rounds in zip(*(CASES[name]() for _ in range(arguments.rounds))):
                print(figures.line(rounds), flush=True)
    except (Failure, subprocess.SubprocessError) as failure:
        print(f"failed: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


sys.exit(main())
