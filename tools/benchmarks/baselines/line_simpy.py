"""examples/line/line.toml written again in SimPy, beside twind (docs/reference/lines.md).

Usage: line_simpy.py TWIND [RUNS]
Exits with 1 if a mean differs by more than its 99.9% confidence interval. The last line printed
has the processor seconds that each takes for a part.
"""

import csv
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import simpy

Process = Generator[Any, Any, None]
Draw = Callable[[], float]
HORIZON = 200_000
EXAMPLE = Path(__file__).resolve().parents[3] / "examples/line/line.toml"


def lognormal(mean: float, sd: float) -> Draw:
    spread = math.sqrt(math.log(1 + (sd / mean) ** 2))
    return lambda: random.lognormvariate(math.log(mean) - spread**2 / 2, spread)


def exponential(mean: float) -> Draw:
    return lambda: random.expovariate(1 / mean)


class Machine:
    """Takes from the first of its stores that has a part. A part is the time it entered."""

    def __init__(self, env: Any, stores: list[Any], cycle: Draw, send: Callable[[float], Any],
                 aside: Any = None) -> None:
        self.env, self.stores, self.cycle, self.send, self.aside = env, stores, cycle, send, aside
        self.busy = 0.0
        self.repaired: Any = None
        self.working: Any = None
        self.waiting: list[Any] = []
        self.process = env.process(self.run())

    def take(self) -> Generator[Any, Any, float]:
        while True:
            if self.repaired:
                yield self.repaired
            for store in self.stores:
                if store.items:
                    return float((yield store.get()))
            self.waiting = [store.get() for store in self.stores]
            try:
                yield self.env.any_of(self.waiting)
            except simpy.Interrupt:
                pass
            gets, self.waiting = self.waiting, []
            for get in gets:
                get.cancel()
            for get in gets:
                if get.triggered:
                    return float(get.value)

    def run(self) -> Process:
        while True:
            part = yield from self.take()
            left = self.cycle()
            while left > 0:
                began, self.working = self.env.now, True
                try:
                    yield self.env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    left -= self.env.now - began
                self.busy += self.env.now - began
                self.working = False
                if left > 0 and self.aside:
                    self.aside.put(part)
                    break
                if self.repaired:
                    yield self.repaired
            else:
                if handed_over := self.send(part):
                    yield handed_over

    def break_down(self, uptime: Draw, repair: Draw) -> Process:
        while True:
            yield self.env.timeout(uptime())
            self.repaired = self.env.timeout(repair())
            if self.working or self.waiting:
                self.process.interrupt()
            yield self.repaired
            self.repaired = None


def run_simpy(seed: int) -> dict[str, float]:
    random.seed(seed)
    env = simpy.Environment()
    inbox, blanks, turned, washed = (simpy.Store(env, size) for size in (20, 5, 3, 3))
    rework = simpy.Store(env)
    tally = {"done.count": 0.0, "scrap.count": 0.0, "orders.lost": 0.0}
    leads: list[float] = []

    def orders() -> Process:
        while True:
            yield env.timeout(random.expovariate(1 / 12.5))
            if len(inbox.items) < 20:
                inbox.put(env.now)
            else:
                tally["orders.lost"] += 1

    def sort(part: float) -> Any:
        luck = random.random()
        if luck < 0.05:
            return rework.put(part)
        tally["scrap.count" if luck < 0.07 else "done.count"] += 1
        leads.append(env.now - part)
        return None

    env.process(orders())
    machines = [
        Machine(env, [inbox], lambda: random.gauss(8, 1), blanks.put),
        Machine(env, [rework, blanks], lognormal(19, 4), turned.put, rework),
        Machine(env, [rework, blanks], lognormal(21, 4), turned.put, rework),
        Machine(env, [turned], lambda: random.uniform(6, 10), washed.put),
        Machine(env, [washed], lambda: random.triangular(6, 13, 8), sort),
    ]
    for lathe in machines[1:3]:
        env.process(lathe.break_down(exponential(3600), lognormal(300, 60)))
    env.process(machines[4].break_down(exponential(7200), exponential(120)))
    env.run(until=HORIZON)
    shares = {f"M-0{i + 1}.utilization": m.busy / HORIZON for i, m in enumerate(machines)}
    return {**tally, "lead_time": statistics.fmean(leads), **shares}


def run_twind(program: str, seed: int, horizon: int = HORIZON) -> dict[str, str]:
    command = [program, "simulate", str(EXAMPLE), "--seed", str(seed)]
    command += ["--until", str(horizon), "--every", str(horizon)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return list(csv.DictReader(output.splitlines()))[-1]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    program, runs = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 20
    began = time.process_time()
    theirs = [run_simpy(seed) for seed in range(runs)]
    simpy_rate = sum(run["done.count"] for run in theirs) / (time.process_time() - began)
    ours = [run_twind(program, seed) for seed in range(runs)]
    began = children_seconds()
    made = float(run_twind(program, 0, runs * HORIZON)["done.count"])
    twind_rate = made / (children_seconds() - began)
    agree = True
    for name in theirs[0]:
        a, b = [run[name] for run in theirs], [float(run[name]) for run in ours]
        margin = 3.6 * math.sqrt((statistics.variance(a) + statistics.variance(b)) / runs)
        gap = statistics.fmean(b) - statistics.fmean(a)
        agree = agree and abs(gap) <= margin
        print(f"{name:18} SimPy {statistics.fmean(a):10.4f}   twind {gap:+.4f} ± {margin:.4f}")
    print(json.dumps({"simpy": 1 / simpy_rate, "twind": 1 / twind_rate}))
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
