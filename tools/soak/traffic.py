"""A fleet's readings on the wall clock, spread evenly over each period."""

import itertools
import threading
import time
from typing import Callable

PERIOD = 0.2  # Seconds between one asset's readings.


class Traffic:
    """While in a `with` block, calls send(asset, tick, stamp) on a thread of its own."""

    def __init__(self, assets: int, send: Callable[[int, int, float], None]) -> None:
        self._assets = assets
        self._send = send
        self._start = time.time()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> "Traffic":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def stamp(self, asset: int, tick: int) -> float:
        """In whole milliseconds, so that it survives being written down."""
        return round(self._start + asset / self._assets * PERIOD, 3) + tick * PERIOD

    def _run(self) -> None:
        for tick in itertools.count():
            for asset in range(self._assets):
                stamp = round(self.stamp(asset, tick), 3)
                early = stamp - time.time()
                if self._done.wait(early + 0.01 if early > 0 else 0):  # A few to each wake-up.
                    return
                self._send(asset, tick, stamp)
