#!/usr/bin/python3
"""Plays a house that heats as it is advised, and a weather service that is a little off."""

import argparse
import json
import math
import random
import time
from datetime import datetime

import paho.mqtt.client as mqtt

PERIOD = 300  # s between readings
HOUR, DAY = 3600, 86400  # s
LOSS = 170.0  # W/K; the twin starts from 150
CAPACITY = 3 * 3.6e6  # J/K
NOISE = 0.05  # K
FIRST_POWER = 2500.0  # W, until there is advice


def expected_outdoors(now: float) -> float:
    return 5 + 4 * math.sin(2 * math.pi * (now / DAY - 0.375))


def weather_forecast(now: float) -> str:
    first = now - now % HOUR
    times = [first + HOUR * k for k in range(25)]
    return json.dumps({"hours": [{"time": t, "temperature": expected_outdoors(t)} for t in times]})


class Thermostat:
    """Follows the latest plan. twind only advises: this is what switches the heater."""

    def __init__(self) -> None:
        self.steps: list[tuple[float, float]] = []

    def hear(self, _client: mqtt.Client, _data: object, message: mqtt.MQTTMessage) -> None:
        advice = json.loads(message.payload or b"{}")
        if "plan" in advice:
            start = datetime.fromisoformat(advice["time"]).timestamp()
            self.steps = [(start + s["after"], s["values"]["heater"]) for s in advice["plan"]]

    def power(self, now: float) -> float:
        return next((watts for start, watts in reversed(self.steps) if start <= now), FIRST_POWER)


def publish(host: str, port: int, hours: float, speed: float) -> None:
    thermostat = Thermostat()
    client = mqtt.Client()
    client.on_message = thermostat.hear
    client.connect(host, port)
    client.subscribe("twind/house1/advice/heating")
    client.loop_start()
    luck = random.Random(1)
    indoors, surprise = 20.5, 0.0
    start = time.time()
    for seconds in range(0, round(hours * HOUR), PERIOD):
        now = start + seconds
        if seconds % HOUR == 0:
            client.publish("weather/forecast", weather_forecast(now), qos=1, retain=True)
        surprise = 0.98 * surprise + luck.gauss(0, 0.15)
        outdoors, heater = expected_outdoors(now) + surprise, thermostat.power(now)
        reading = {"timestamp": now, "heater": heater, "outdoors": outdoors}
        reading["T"] = indoors + luck.gauss(0, NOISE)
        client.publish("home/house1/telemetry", json.dumps(reading), qos=1).wait_for_publish()
        if seconds % HOUR == 0:
            print(f"{time.strftime('%H:%M', time.gmtime(now))} {indoors:5.1f} °C {heater:5.0f} W")
        indoors += PERIOD * (heater - LOSS * (indoors - outdoors)) / CAPACITY
        time.sleep(max(0.0, start + (seconds + PERIOD) / speed - time.time()))
    client.disconnect()
    client.loop_stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--hours", type=float, default=24, help="how long the house runs")
    parser.add_argument("--speed", type=float, default=1, help="as given to twind run")
    arguments = parser.parse_args()
    publish(arguments.host, arguments.port, arguments.hours, arguments.speed)
