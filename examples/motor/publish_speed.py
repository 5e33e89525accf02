#!/usr/bin/python3
"""Plays a tachometer: publishes the speed column of a CSV file, with noise, as time passes."""

import argparse
import csv
import json
import random
import time

import paho.mqtt.client as mqtt

TOPIC = "plant/motor1/speed"
NOISE = 2.0  # rad/s


def publish(path: str, host: str, port: int) -> None:
    client = mqtt.Client()
    client.connect(host, port)
    client.loop_start()
    noise = random.Random(1)
    start = time.time()
    with open(path, newline="") as truth:
        for row in csv.DictReader(truth):
            stamp = start + float(row["time"])
            time.sleep(max(0.0, stamp - time.time()))
            speed = float(row["speed"]) + noise.gauss(0, NOISE)
            client.publish(TOPIC, json.dumps({"timestamp": stamp, "speed": speed}))
    client.disconnect()
    client.loop_stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", help="a CSV file from twind simulate")
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    arguments = parser.parse_args()
    publish(arguments.truth, arguments.host, arguments.port)
