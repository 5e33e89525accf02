"""What a fleet of running motors sends."""

import datetime
import heapq
import random
import time

from tools.benchmarks.wire import publication

STEADY_SPEED = 1200 / 7  # Of dc_motor at 12 V, in rad/s.
LONGEST_DELAY = 2.0
MOST_AT_ONCE = 256
PACKET_IDS = 65535


def topic_of(motor: int) -> str:
    return f"plant/m{motor}/telemetry"


def date_of(stamp: float) -> str:
    date = datetime.datetime.fromtimestamp(stamp, datetime.timezone.utc)
    return f"{date.isoformat(timespec='microseconds')[:-6]}Z"


def reading(stamp: float, voltage: float = 12, true_speed: float = STEADY_SPEED) -> str:
    speed = random.gauss(true_speed, 2)
    return f'{{"timestamp":"{date_of(stamp)}","voltage":{voltage},"speed":{speed:.2f}}}'


class Traffic:
    """Each motor sends `hertz` messages a second, spread evenly, of `batch` readings each.

    A share of them, `late`, is held back for up to LONGEST_DELAY.
    """

    def __init__(self, motors: int, hertz: float, batch: int = 1, late: float = 0,
                 qos: int = 0) -> None:
        self.motors, self.hertz, self.batch = motors, hertz, batch
        self.sent = 0
        self._late, self._qos = late, qos
        self._start: float | None = None
        self._made = 0
        self._held: list[tuple[float, bytes]] = []
        self._shared = ""

    def due(self) -> bytes:
        """The packets whose time has come since the last call."""
        now = time.time()
        self._start = self._start or now
        packets: list[bytes] = []
        while len(packets) < MOST_AT_ONCE:
            stamp = self._start + self._made / self.motors / self.hertz
            if stamp > now:
                break
            packet = self._make(self._made % self.motors, stamp)
            if random.random() < self._late:
                heapq.heappush(self._held, (stamp + random.uniform(0, LONGEST_DELAY), packet))
            else:
                packets.append(packet)
        while self._held and self._held[0][0] <= now:
            packets.append(heapq.heappop(self._held)[1])
        self.sent += len(packets)
        return b"".join(packets)

    def _make(self, motor: int, stamp: float) -> bytes:
        self._made += 1
        packet_id = self._made % PACKET_IDS + 1 if self._qos else 0
        if self.batch == 1:
            return publication(topic_of(motor), reading(stamp), packet_id)
        if motor == 0:  # All send one batch, as writing each its own would be too slow for a flood.
            gap = 1 / self.hertz / self.batch
            readings = (reading(stamp - gap * age) for age in reversed(range(self.batch)))
            self._shared = f"[{','.join(readings)}]"
        return publication(topic_of(motor), self._shared, packet_id)


class Torrent(Traffic):
    """Single readings, faster than they could be written one by one.

    The packets of a round of all motors are made beforehand, and get one stamp as they are sent.
    """

    def __init__(self, motors: int, hertz: float) -> None:
        super().__init__(motors, hertz)
        self._rounds = [
            b"".join(self._make(motor, 0) for motor in range(motors)).split(date_of(0).encode())
            for _ in range(MOST_AT_ONCE)]

    def due(self) -> bytes:
        now = time.time()
        self._start = start = self._start or now
        first = self.sent // self.motors
        numbers = range(first, min(int((now - start) * self.hertz), first + MOST_AT_ONCE))
        self.sent += len(numbers) * self.motors
        return b"".join(
            date_of(start + number / self.hertz).encode().join(random.choice(self._rounds))
            for number in numbers)
