"""One subject, twind or a baseline, on a broker of its own."""

import contextlib
import dataclasses
import json
import pathlib
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

from tools.benchmarks.setting import BUILD, MOTOR, baseline
from tools.benchmarks.traffic import Traffic
from tools.benchmarks.wire import StandIn, Wire, publication
from tools.process.programs import PATIENCE, Broker, Failure, Program, free_port

STATUS = "twind/_service/twind"
NOBODY = "twind/nobody"
CERTIFICATE = "broker.pem"
TICK = 0.001  # Seconds between two sendings of what is due.


@dataclasses.dataclass
class Beat:
    """The subject as one of its status messages came."""

    time: float
    processor_seconds: float
    resident_mib: float
    states: int
    counts: dict[str, int]


class Trial:
    def __init__(self, folder: pathlib.Path, port: int, wire: Wire, subject: Program,
                 tls: bool = False) -> None:
        self.folder, self.wire, self.subject = folder, wire, subject
        self.beats: list[Beat] = []
        self.replies: list[tuple[float, Any]] = []  # Each with the time at which it came.
        self.on_state: Callable[[bytes], None] = lambda payload: None
        self._port = port
        self._url = f"{'mqtts' if tls else 'mqtt'}://127.0.0.1:{port}"
        self._cafile = [str(folder / CERTIFICATE)] if tls else []
        self._states = 0

    def start_twind(self, sync: str = "", store: bool = False, page: bool = False,
                    motor: pathlib.Path = MOTOR) -> None:
        """`sync` is for the twin file's table of that name."""
        twin = self.folder / "twin.toml"
        twin.write_text(f"{motor.read_text()}[sync]\n{sync}\n")
        flags = ["--store", str(self.folder / "store.db")] if store else []
        flags += ["--http", f"127.0.0.1:{free_port()}"] if page else []
        flags += [f"--cafile={file}" for file in self._cafile]
        self._start(str(BUILD / "twind"), "run", str(twin), *flags, "--broker", self._url)

    def start_bare_paho(self, answer_every: int, persistent: bool = False) -> None:
        self._start(str(BUILD / "bare_paho"), self._url, str(answer_every),
                    "persistent" if persistent else "clean", *self._cafile)

    def start_python(self) -> None:
        self._start(*baseline("fleet_paho"), str(self._port))

    def run(self, seconds: float, traffic: Traffic | None = None) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if traffic:
                self.wire.send(traffic.due())
            time.sleep(TICK if traffic else 20 * TICK)
            while messages := self.wire.read(0):
                for topic, payload in messages:
                    self._hear(topic, payload)

    def next_beat(self, traffic: Traffic | None = None) -> Beat:
        known, deadline = len(self.beats), time.monotonic() + PATIENCE
        nudge = time.monotonic() + 1.1
        while len(self.beats) == known:
            if time.monotonic() > nudge:  # An idle twind sends a status only when a count moves.
                self.wire.send(publication(f"{NOBODY}/get", "{}"))
                nudge = deadline
            self.subject.check()
            if time.monotonic() > deadline:
                raise Failure("waited in vain for a status")
            self.run(TICK, traffic)
        return self.beats[-1]

    def _start(self, *argv: str) -> None:
        self.subject.start(*argv)
        self.next_beat()

    def _hear(self, topic: str, payload: bytes) -> None:
        if topic.endswith("/state"):
            self._states += 1
            self.on_state(payload)
        elif topic.endswith("/reply") and not topic.startswith(NOBODY):
            self.replies.append((time.monotonic(), json.loads(payload)))
        elif topic == STATUS:
            if "counts" not in json.loads(payload):
                raise Failure("the subject went offline")
            self.beats.append(Beat(time.monotonic(), self.subject.processor_seconds(),
                                   self.subject.resident_mib(), self._states,
                                   json.loads(payload)["counts"]))


def tls_listener(folder: pathlib.Path, port: int) -> str:
    """Makes a certificate, and gives mosquitto's settings for a listener that shows it."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-nodes", "-subj", "/CN=broker",
                    "-pkeyopt", "ec_paramgen_curve:P-256", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-keyout", "broker.key", "-out", CERTIFICATE],
                   cwd=folder, check=True, capture_output=True)
    return (f"listener {port} 127.0.0.1\n"
            f"certfile {folder / CERTIFICATE}\nkeyfile {folder / 'broker.key'}\n")


@contextlib.contextmanager
def new_trial(tls: bool = False, stand_in: bool = False) -> Iterator[Trial]:
    """With `tls`, the subject's connection is encrypted. The load's never is."""
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="twind-")))
        wire: Wire
        if stand_in:
            wire = StandIn()
            port = wire.port
        else:
            tls_port = free_port()
            broker = Broker(folder, tls_listener(folder, tls_port) if tls else "")
            stack.callback(broker.end, signal.SIGKILL)
            broker.launch()
            wire, port = Wire(broker.port, "twind/#"), tls_port if tls else broker.port
        stack.callback(wire.close)
        subject = Program(folder / "subject.log")
        stack.callback(subject.end, signal.SIGKILL)
        try:
            yield Trial(folder, port, wire, subject, tls)
        except Failure:
            print(*subject.log()[-10:], sep="\n", file=sys.stderr)
            raise
