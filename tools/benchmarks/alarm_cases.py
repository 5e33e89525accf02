"""A fleet with an alarm on each motor's future. Each case gives the rows of one round."""

import json
import pathlib

from tools.benchmarks.figures import Row
from tools.benchmarks.live_cases import MEASURED
from tools.benchmarks.offline_cases import in_process
from tools.benchmarks.setting import MOTOR, SELF_TUNING
from tools.benchmarks.traffic import STEADY_SPEED, Traffic, reading, topic_of
from tools.benchmarks.trial import new_trial
from tools.benchmarks.wire import publication
from tools.process.programs import Failure

MOTORS = 1000
LINE = 180  # In rad/s.
REACH = 2.0  # The fast motors are spread evenly from this far below the line to as far above it.
EVERY = 3
WARM_UP = 8.0
ALARM = f'[alarms]\nfast = {{ when = "speed > {LINE}", within = "30s", every = {EVERY} }}\n'


class FastFew(Traffic):
    """The first `fast` motors have the voltage that takes them near the line, or over it."""

    def __init__(self, fast: int) -> None:
        super().__init__(MOTORS, 10)
        self._fast = fast

    def _make(self, motor: int, stamp: float) -> bytes:
        if motor >= self._fast:
            return super()._make(motor, stamp)
        self._made += 1
        speed = LINE + REACH * ((2 * motor + 1) / self._fast - 1)
        return publication(topic_of(motor), reading(stamp, 12 * speed / STEADY_SPEED, speed))


def alarmed_fleet(case: str, motor: pathlib.Path, fast: int) -> list[Row]:
    traffic = FastFew(fast)
    ages: list[float] = []
    active: dict[str, bool | None] = {}

    def hear(payload: bytes) -> None:
        state = json.loads(payload)
        ages.append(state["alarms"]["fast"]["age"] or 0)
        active[state["id"]] = state["alarms"]["fast"]["active"]

    with new_trial() as trial:
        twin = trial.folder / "motor.toml"
        twin.write_text(motor.read_text() + ALARM)
        trial.start_twind(motor=twin)
        trial.run(WARM_UP, traffic)
        first = trial.next_beat(traffic)
        trial.on_state = hear
        trial.run(MEASURED - 0.5, traffic)
        last = trial.next_beat(traffic)
    # The other fast motors may be either way, as their twins are more sure or less.
    for number in range(MOTORS):
        shown = active.get(f"m{number}")
        is_over, is_far = 0.75 * fast <= number < fast, number >= fast
        if shown is None or (is_over and not shown) or (is_far and shown):
            raise Failure(f"the alarm of motor {number} has active = {shown}")
    skipped = last.counts["forecasts_skipped"] - first.counts["forecasts_skipped"]
    share = (last.processor_seconds - first.processor_seconds) / (last.time - first.time)
    return [Row(f"{case}: share of a core", "%", 100 * share, most=100),
            Row(f"{case}: forecasts skipped", "", skipped, most=0),
            Row(f"{case}: largest `age`", "s", max(ages))]


def clear_alarms() -> list[Row]:
    screened, in_full = (one["seconds"] for one in in_process("^verdict"))
    return [Row("A clear verdict, beside one by all members", "s", screened, in_full, True),
            *alarmed_fleet("1,000 motors, all clear", MOTOR, 0),
            *alarmed_fleet("Self-tuning, all clear", SELF_TUNING, 0)]


def near_alarms() -> list[Row]:
    return [*alarmed_fleet("1,000 motors, 5% near or over the line", MOTOR, 50),
            *alarmed_fleet("Self-tuning, 5% near or over the line", SELF_TUNING, 50)]
