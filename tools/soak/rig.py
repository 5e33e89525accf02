"""A broker, a daemon and its store in a temporary folder. None of them outlives the trial."""

import contextlib
import json
import pathlib
import shutil
import signal
import sqlite3
import tempfile
import time
from typing import Any, Callable

import paho.mqtt.client as mqtt

from tools.process.programs import PATIENCE, Broker, Failure, Program

STATUS = "twind/_service/twind"


class Rig:
    def __init__(self, twind: str) -> None:
        self._twind = twind
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="twind-soak-"))
        self._store = self.folder / "store.db"
        self.broker = Broker(self.folder)
        self.daemon = Program(self.folder / "twind.log")

        self._heard: dict[str, bytes] = {}
        self.listener: Callable[[str, bytes], None] = lambda topic, payload: None
        self._client = mqtt.Client()
        self._client.max_inflight_messages_set(0)
        self._client.reconnect_delay_set(1, 1)
        self._client.on_connect = lambda client, *_: client.subscribe("twind/#")
        self._client.on_message = self._hear
        self._client.connect_async("127.0.0.1", self.broker.port)

    def close(self) -> None:
        self.daemon.end(signal.SIGKILL)
        self._client.disconnect()
        self.broker.end(signal.SIGKILL)
        shutil.rmtree(self.folder)

    def start_broker(self) -> None:
        self.broker.launch()
        self._client.loop_start()

    def start_daemon(self, *flags: str, port: int | None = None) -> None:
        """Runs twin.toml, against our broker unless another loopback port is given."""
        url = f"mqtt://127.0.0.1:{port or self.broker.port}"
        self.daemon.start(self._twind, "run", str(self.folder / "twin.toml"), *flags, "--store",
                          str(self._store), "--broker", url)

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

    def remove_store(self) -> None:
        for file in self.folder.glob(self._store.name + "*"):
            file.unlink()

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
        self.listener(message.topic, message.payload)
