#!/usr/bin/python3
"""Plays a hot-water tank with worn insulation: publishes its flow meter and its thermometer."""

import argparse
import json
import random
import time
from dataclasses import dataclass

import paho.mqtt.client as mqtt

TOPIC = "home/heater1/telemetry"
PERIOD = 30  # s between readings
STEP = 0.1  # s, of the tank's own simulation
NOISE = 0.1  # K

MASS = 100.0  # kg
SPECIFIC_HEAT = 4186.0  # J/(kg K)
POWER = 3000.0  # W
LOSS = 3.0  # W/K; the twin starts from 2
ROOM, INLET = 20.0, 10.0  # degC
SWITCH_ON, SWITCH_OFF = 55.0, 60.0  # degC


@dataclass
class Tank:
    temperature: float = 52.0
    heating: bool = True

    def run(self, seconds: float, draw: float) -> None:
        """Moves on in time, while `draw` kg/s of hot water is replaced by cold."""
        for _ in range(round(seconds / STEP)):
            self.heating = self.temperature < (SWITCH_OFF if self.heating else SWITCH_ON)
            watts = POWER * self.heating - LOSS * (self.temperature - ROOM)
            watts -= draw * SPECIFIC_HEAT * (self.temperature - INLET)
            self.temperature += STEP * watts / (MASS * SPECIFIC_HEAT)


def draw_at(seconds: int) -> float:
    """In kg/s: a shower of five minutes every two hours, from the 90th minute on."""
    return 0.1 if 90 <= seconds / 60 % 120 < 95 else 0.0


def publish(host: str, port: int, hours: float, speed: float) -> None:
    client = mqtt.Client()
    client.connect(host, port)
    client.loop_start()
    noise = random.Random(1)
    tank = Tank()
    start = time.time()
    for seconds in range(0, round(hours * 3600), PERIOD):
        draw = draw_at(seconds)
        temperature = tank.temperature + noise.gauss(0, NOISE)
        reading = {"timestamp": start + seconds, "draw": draw, "temperature": temperature}
        client.publish(TOPIC, json.dumps(reading), qos=1).wait_for_publish()
        tank.run(PERIOD, draw)
        time.sleep(max(0.0, start + (seconds + PERIOD) / speed - time.time()))
    client.disconnect()
    client.loop_stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--hours", type=float, default=24, help="how long the tank runs")
    parser.add_argument("--speed", type=float, default=1, help="as given to twind run")
    arguments = parser.parse_args()
    publish(arguments.host, arguments.port, arguments.hours, arguments.speed)
