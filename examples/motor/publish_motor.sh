#!/usr/bin/env bash
# Plays the motor of motor.toml: a voltage that steps every 5 s, and a speed with noise, at 100 Hz.
# Usage: publish_motor.sh [BROKER [SECONDS]]    (default: mqtt://localhost:1883, for 600 s)
set -euo pipefail
broker=${1:-mqtt://localhost:1883}
seconds=${2:-600}

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

volts=(12 6 18 9 15 3)
{
  echo time,voltage
  for ((time = 0; time < seconds; time += 5)); do echo "$time,${volts[time / 5 % 6]}"; done
} >"$folder/voltage.csv"

twind simulate dc_motor --inputs "$folder/voltage.csv" --until "$seconds" --every 10ms \
  >"$folder/truth.csv"
twind replay "$folder/truth.csv" --topic plant/motor1/telemetry --noise speed=2 --broker "$broker"
