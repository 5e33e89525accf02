#!/usr/bin/env bash
# Builds the benchmarks, and runs each case beside its baselines (docs/performance.md).
# Usage: tools/bench.sh [--rounds N] [CASE...]
# TWIND_PYTHON names a Python that has the baselines' packages. Without it, micromamba makes one.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

build=${TWIND_BUILD:-build}
python=${TWIND_PYTHON:-$build/python/bin/python}
packages=("paho-mqtt>=2" casadi filterpy numpy scipy simpy)

if [[ -z ${TWIND_PYTHON:-} && ! -x $python ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "bench: install micromamba, or set TWIND_PYTHON to a Python 3.11 or later" \
      "with ${packages[*]}" >&2
    exit 1
  fi
  micromamba create -y -q -p "$(realpath -m "$build/python")" -c conda-forge python=3.12 \
    "${packages[@]}" >&2
fi
tools/build.sh "$build" benchmarks >&2
exec "$python" -B -m tools.benchmarks "$@"
