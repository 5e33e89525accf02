#!/usr/bin/env bash
# Tests Sparkplug B, in and out, against Eclipse's client and decoder through mosquitto.
# Usage: tests/sparkplug/run.sh [TWIND]    (default: build/twind)
set -euo pipefail

top=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
TWIND=$(realpath -e -- "${1:-$top/build/twind}")
cd "$top"

tools/setup_npm.sh
export TWIND PATH=$PATH:/usr/sbin
exec node tests/sparkplug/eclipse_test.js
