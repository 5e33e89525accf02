"""The benchmarks' twins as a peer sees them: equations written again, and numbers from the files.

The equations work alike on floats and on CasADi's symbols.
"""

import dataclasses
import math
import pathlib
import random
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tools.benchmarks.setting import HERE, MOTOR

Values = Mapping[str, Any]
TOP = HERE.parents[1]
TRUE_SUBSTEPS = 10
HOUR, DAY, KILOWATT_HOUR = 3600, 86_400, 3.6e6
TARIFF = {0: 0.12, 6: 0.35, 9: 0.22, 17: 0.42, 21: 0.22, 23: 0.12}  # From each hour of the day.


@dataclasses.dataclass
class Plant:
    """`truth` has the parameters in which the asset differs from its twin."""

    twin_file: pathlib.Path
    model_file: pathlib.Path
    rates: Callable[[Values], Values]
    period: float
    inputs_at: Callable[[float], Sequence[float]]
    truth: Values

    def __post_init__(self) -> None:
        twin, model = (tomllib.loads(one.read_text()) for one in (self.twin_file, self.model_file))
        self.constants = {name: entry["value"] if isinstance(entry, dict) else entry
                          for name, entry in model["parameters"].items()}
        self.states: dict[str, Values] = twin["states"]
        self.augmented: dict[str, Values] = self.states | twin.get("parameters", {})
        self.inputs: list[str] = list(twin["inputs"])
        self.noises: dict[str, float] = {
            name: entry["noise"] for name, entry in twin["sensors"].items()}

    def advance(self, values: Values, seconds: float, substeps: int) -> dict[str, Any]:
        """By the classical Runge-Kutta method."""
        now, h = {**self.constants, **values}, seconds / substeps

        def along(slopes: Values, length: float) -> dict[str, Any]:
            return now | {name: now[name] + length * slope for name, slope in slopes.items()}

        for _ in range(substeps):
            a = self.rates(now)
            b = self.rates(along(a, h / 2))
            c = self.rates(along(b, h / 2))
            d = self.rates(along(c, h))
            now = along({name: a[name] + d[name] + 2 * (b[name] + c[name]) for name in a}, h / 6)
        return now

    def simulate(self, count: int) -> list[list[float]]:
        """Rows of the time, the inputs and the readings, with the noise that the twin states."""
        luck, rows = random.Random(1), []
        now = {name: entry["value"] for name, entry in self.states.items()} | dict(self.truth)
        h = self.period / TRUE_SUBSTEPS
        for i in range(count):
            time = round(i * self.period, 9)
            inputs = self.inputs_at(time)
            rows.append([time, *inputs,
                         *(luck.gauss(now[name], sd) for name, sd in self.noises.items())])
            now |= zip(self.inputs, inputs)
            for _ in range(TRUE_SUBSTEPS):
                now = self.advance(now, h, 1)
                for name, entry in self.states.items():
                    now[name] += luck.gauss(0, entry["drift"] * math.sqrt(h))
        return rows


def motor_rates(v: Values) -> Values:
    return {"current": (v["voltage"] - v["R"] * v["current"] - v["K"] * v["speed"]) / v["L"],
            "speed": (v["K"] * v["current"] - v["b"] * v["speed"] - v["load"]) / v["J"]}


def exp(x: Any) -> Any:
    return math.exp(x) if isinstance(x, float) else x.exp()


def reactor_rates(v: Values) -> Values:
    rates, dilution = {}, v["feed"] / v["volume"]
    c_in, t_in = v["c_feed"], v["T_feed"]
    for tank in "123":
        c, t, jacket = v["c" + tank], v["T" + tank], v["J" + tank]
        reaction = v["k"] * exp(v["activation"] / v["T_ref"] - v["activation"] / t) * c
        cooling = v["UA"] / v["heat_capacity"] * (t - jacket)
        rates["c" + tank] = dilution * (c_in - c) - reaction
        rates["T" + tank] = (dilution * (t_in - t) + v["enthalpy"] / v["heat_capacity"] * reaction
                             - cooling / v["volume"])
        removed = v["coolant"] * (jacket - v["T_coolant"])
        rates["J" + tank] = (cooling - removed) / v["jacket_volume"]
        c_in, t_in = c, t
    return rates | {"analyser": (c_in - v["analyser"]) / v["lag"]}


def two_mass_rates(v: Values) -> Values:
    to_walls = (v["T_int"] - v["Tw"]) / v["Ri"]
    return {"Tw": ((v["T_ext"] - v["Tw"]) / v["Ro"] + to_walls) / v["Cw"],
            "T_int": (v["P_hea"] - to_walls) / v["Ci"]}


def one_mass_rates(v: Values) -> Values:
    gain = v["heater"] - v["loss"] * (v["T"] - v["outdoors"])
    return {"T": gain / (v["capacity"] * KILOWATT_HOUR),
            "cost": v["price"] * v["heater"] / KILOWATT_HOUR}


def price_at(time: float) -> float:
    return TARIFF[max(hour for hour in TARIFF if hour * HOUR <= time % DAY)]


def square_wave(time: float, period: float, low: float, high: float) -> float:
    return low if time % period < period / 2 else high


PLANTS = {
    "motor": Plant(MOTOR, TOP / "models/dc_motor.toml", motor_rates, 0.01,
                   lambda _: [12], {"b": 5e-4}),
    "reactors": Plant(HERE / "reactors.toml", HERE / "reactor_cascade.toml", reactor_rates, 1,
                      lambda t: [square_wave(t, 1400, 0.004, 0.005),
                                 square_wave(t, 600, 0.002, 0.003)], {"k": 1.85e-3, "UA": 18.5}),
    "two_masses": Plant(HERE / "two_masses.toml", TOP / "examples/armadillo/house.toml",
                        two_mass_rates, 600,
                        lambda t: [10 - 5 * math.cos(2 * math.pi * t / DAY),
                                   square_wave(t, 31 * HOUR, 1200, 0)
                                   + square_wave(t, 5 * HOUR, 500, 0)],
                        {"Ro": 0.0176, "Ri": 0.002, "Cw": 1.5e7, "Ci": 1.6e6}),
    "preheating": Plant(HERE / "preheating.toml", TOP / "examples/house/house.toml",
                        one_mass_rates, 600,
                        lambda t: [square_wave(t, 6 * HOUR, 4000, 0), 5, price_at(t)],
                        {"loss": 165}),
}
