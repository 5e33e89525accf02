"""Child processes for the long trials and the benchmarks. None outlives the script."""

import pathlib
import re
import shutil
import signal
import socket
import subprocess
import time

PATIENCE = 120.0  # Seconds. Only a failure uses it up.

# Started by root, mosquitto would change user, and then no longer be killed along with us.
BROKER_SETTINGS = """user root
set_tcp_nodelay true
max_queued_messages 1000000
listener {port} 127.0.0.1
allow_anonymous true
"""


class Failure(Exception):
    """A program broke a promise."""


class Program:
    """A program that is started again and again, with a log of its latest run."""

    def __init__(self, log: pathlib.Path) -> None:
        self._log = log
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, *argv: str) -> None:
        with self._log.open("w") as log:
            self._process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *argv], stdout=log,
                                             stderr=log, start_new_session=True)

    def end(self, how: signal.Signals) -> int | None:
        """Its exit status, or None if it had not been started."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.send_signal(how)
        return process.wait(PATIENCE)

    def check(self) -> None:
        if self._process is not None and self._process.poll() is not None:
            raise Failure(f"{self._log.stem} ended by itself, status {self._process.returncode}")

    def log(self) -> list[str]:
        return self._log.read_text(errors="replace").splitlines() if self._log.exists() else []

    def wait_for_log(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not any(re.search(pattern, line) for line in self.log()):
            self.check()
            if time.monotonic() > deadline:
                raise Failure(f"waited in vain for {self._log.stem} to log {pattern!r}")
            time.sleep(0.02)

    def resident_mib(self) -> float:
        status = pathlib.Path(f"/proc/{self._pid()}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def processor_seconds(self) -> float:
        """Of all its threads, in user and kernel mode."""
        clock = ~self._pid() << 3 | 2  # What clock_getcpuclockid() gives; Python lacks that call.
        return time.clock_gettime(clock)

    def _pid(self) -> int:
        self.check()
        assert self._process is not None
        return self._process.pid


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Broker(Program):
    """A mosquitto on a free loopback port, which stays the same from launch to launch."""

    def __init__(self, folder: pathlib.Path, more_settings: str = "") -> None:
        super().__init__(folder / "mosquitto.log")
        self.port = free_port()
        self._settings = folder / "mosquitto.conf"
        self._settings.write_text(BROKER_SETTINGS.format(port=self.port) + more_settings)

    def launch(self) -> None:
        """Returns once it takes connections."""
        self.start(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", str(self._settings))
        self.wait_for_log("running$")
