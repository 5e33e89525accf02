"""How time grows with the signals, topics, filters, ids and outputs of a twin."""

import json
import pathlib
import random
import tempfile
from collections.abc import Callable, Iterator

from tools.benchmarks.figures import Row
from tools.benchmarks.offline_cases import TWIND, cost_of, in_process

FEW, MANY = 500, 5000
MOST = 12
ROUNDS_OF_READINGS = 100
START = 1_772_359_200

# In the order of Width, in tests/service/fleet/wide_plant.hpp.
WIDTHS = ("signals in a message", "signals on a topic, one in each message",
          "signals on their own topics", "`where` over an array", "`where` over messages",
          "ids by key in a message", "inputs in a message", "outputs, each with a sensor",
          "twin files, each with a topic")


def width() -> list[Row]:
    seconds = {one["name"]: one["seconds"] for one in in_process("^width")}
    return [Row(f"{MANY:,} {name}", "s", seconds[f"width/{i}/{MANY}"], seconds[f"width/{i}/{FEW}"],
                most=MOST) for i, name in enumerate(WIDTHS)]


def readings(count: int) -> list[float]:
    return [round(random.gauss(20, 1), 2) for _ in range(count)]


def wide_csv(count: int) -> Iterator[str]:
    yield ",".join(["timestamp", *(f"s{i}" for i in range(count))])
    for second in range(ROUNDS_OF_READINGS):
        yield ",".join(map(str, [START + second, *readings(count)]))


def long_csv(count: int) -> Iterator[str]:
    """Each row has a stamp of its own."""
    yield "timestamp,tag,value"
    for second in range(ROUNDS_OF_READINGS):
        for i, value in enumerate(readings(count)):
            yield f"{START + second + i / count:.4f},s{i},{value}"


def recording(count: int) -> Iterator[str]:
    for second in range(ROUNDS_OF_READINGS):
        payload = json.dumps({f"s{i}": value for i, value in enumerate(readings(count))})
        yield json.dumps({"tst": START + second, "topic": "p", "payload": payload})


def seconds_over(log_of: Callable[[int], Iterator[str]], count: int) -> float:
    keys = 'field = "value", where.tag = "s{}"' if log_of is long_csv else 'field = "s{}"'
    with tempfile.TemporaryDirectory(prefix="twind-") as name:
        folder = pathlib.Path(name)
        twin, log = folder / "twin.toml", folder / "log"
        twin.write_text('model = "cooling"\nid = "m"\ntopic = "p"\n[sensors]\n' + "".join(
            f's{i} = {{ measures = "T", noise = 1, {keys.format(i)} }}\n' for i in range(count)))
        log.write_text("".join(f"{line}\n" for line in log_of(count)))
        return cost_of(folder / "table.csv", TWIND, "estimate", str(twin), str(log),
                       "--report", str(folder / "report.json")).seconds


def wide_logs() -> list[Row]:
    logs = {"a wide CSV": wide_csv, "a long-form CSV": long_csv, "a recording": recording}
    return [Row(f"`estimate` with {MANY:,} signals on {name}", "s", seconds_over(log_of, MANY),
                seconds_over(log_of, FEW), most=MOST) for name, log_of in logs.items()]
