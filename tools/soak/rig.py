"""A broker, a daemon and its store in a temporary folder. None of them outlives the trial."""

import contextlib
import json
import pathlib
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from typing import Any, Callable

import paho.mqtt.client as mqtt

PATIENCE = 120.0  # Seconds. Only a failure uses it up.
STATUS = "twind/_service/twind"

# Started by root, mosquitto would change user, and then no longer be killed along with us.
BROKER_SETTINGS = """user root
set_tcp_nodelay true
max_queued_messages 1000000
listener {port} 127.0.0.1
allow_anonymous true
"""


class Failure(Exception):
    """The daemon broke a promise."""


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

    def resident_mib(self) -> float:
        self.check()
        assert self._process is not None
        status = pathlib.Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024


class Rig:
    def __init__(self, twind: str) -> None:
        self._twind = twind
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="twind-soak-"))
        self._store = self.folder / "store.db"
        self.broker = Program(self.folder / "mosquitto.log")
        self.daemon = Program(self.folder / "twind.log")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port: int = probe.getsockname()[1]

        self._heard: dict[str, bytes] = {}
        self._client = mqtt.Client()
        self._client.max_inflight_messages_set(0)
        self._client.reconnect_delay_set(1, 1)
        self._client.on_connect = lambda client, *_: client.subscribe("twind/#")
        self._client.on_message = self._hear
        self._client.connect_async("127.0.0.1", self._port)

    def close(self) -> None:
        self.daemon.end(signal.SIGKILL)
        self._client.disconnect()
        self.broker.end(signal.SIGKILL)
        shutil.rmtree(self.folder)

    def start_broker(self) -> None:
        settings = self.folder / "mosquitto.conf"
        settings.write_text(BROKER_SETTINGS.format(port=self._port))
        self.broker.start(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", str(settings))
        self.wait("the broker", lambda: any(line.endswith("running") for line in self.broker.log()))
        self._client.loop_start()

    def start_daemon(self, *flags: str, port: int | None = None) -> None:
        """Runs twin.toml, against our broker unless another loopback port is given."""
        self.daemon.start(self._twind, "run", str(self.folder / "twin.toml"), *flags, "--store",
                          str(self._store), "--broker", f"mqtt://127.0.0.1:{port or self._port}")

    def stop_daemon(self) -> None:
        if (status := self.daemon.end(signal.SIGTERM)) != 0:
            raise Failure(f"SIGTERM ended the daemon with status {status}")

    def wait(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.broker.check()
            self.daemon.check()
            if time.monotonic() > deadline:
                raise Failure(f"waited in vain for {what}")
            time.sleep(0.1)

    def wait_until_online(self) -> None:
        self.forget()
        self.wait("the daemon to be online", lambda: self.latest(STATUS).get("status") == "online")

    def publish(self, topic: str, payload: dict[str, Any]) -> None:
        self._client.publish(topic, json.dumps(payload), qos=1)

    def latest(self, topic: str) -> dict[str, Any]:
        """The daemon's last payload on the topic since `forget`, or an empty one."""
        payload: dict[str, Any] = json.loads(self._heard.get(topic) or "{}")
        return payload

    def forget(self) -> None:
        self._heard.clear()

    def store_mib(self) -> float:
        return self._store.stat().st_size / 2**20

    def check_store(self) -> None:
        """Checks a copy: opening the store would tidy up what the daemon has to recover from."""
        with tempfile.TemporaryDirectory(dir=self.folder) as copy:
            for file in self.folder.glob(self._store.name + "*"):
                shutil.copy(file, copy)
            try:
                with contextlib.closing(sqlite3.connect(f"{copy}/{self._store.name}")) as store:
                    verdict = store.execute("pragma integrity_check").fetchone()[0]
            except sqlite3.DatabaseError as error:
                verdict = error
        if verdict != "ok":
            raise Failure(f"the store is damaged: {verdict}")

    def _hear(self, _client: Any, _data: Any, message: Any) -> None:
        self._heard[message.topic] = message.payload
