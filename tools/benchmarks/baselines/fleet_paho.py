"""A fleet of motor twins glued together from paho-mqtt and FilterPy.

Usage: fleet_paho.py PORT
It neither reorders nor rolls back, and publishes each state as of its latest reading.
"""

import collections
import datetime
import json
import sys
import time
from typing import Any

import paho.mqtt.client as mqtt

from tools.benchmarks.baselines.motor_filterpy import NAMES, Motor


class Fleet:
    def __init__(self) -> None:
        self.motors: dict[str, Motor] = collections.defaultdict(Motor)
        self.due: dict[str, float] = {}
        self.messages = 0

    def take(self, client: Any, _data: Any, message: Any) -> None:
        name = message.topic.split("/")[1]
        motor = self.motors[name]
        readings = json.loads(message.payload)
        for reading in readings if isinstance(readings, list) else [readings]:
            stamp = datetime.datetime.fromisoformat(reading["timestamp"]).timestamp()
            motor.take(stamp, reading["voltage"], reading["speed"])
        self.messages += 1
        # The turns are spread over the second, so that any stretch measured has its share of them.
        if stamp < self.due.setdefault(name, stamp + len(self.due) % 10 / 10):
            return
        self.due[name] = stamp + 0.999
        values, sd = motor.estimates()
        state = {"id": name, "time": reading["timestamp"], "status": "live",
                 "values": {"voltage": motor.voltage, **dict(zip(NAMES, values))},
                 "sd": dict(zip(NAMES, sd))}
        client.publish(f"twind/{name}/state", json.dumps(state), retain=True)


def main() -> None:
    fleet = Fleet()
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
    client.on_message = fleet.take
    client.connect("127.0.0.1", int(sys.argv[1]))
    client.subscribe("plant/+/telemetry", qos=1)
    client.loop_start()
    while True:
        time.sleep(1)
        status = {"status": "online", "counts": {"messages": fleet.messages}}
        client.publish("twind/_service/twind", json.dumps(status))


if __name__ == "__main__":
    main()
