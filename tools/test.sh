#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests.
# Usage: tools/test.sh [OPTION...]    (those of ctest, such as -R Link)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

tools/build.sh build all
exec ctest --test-dir build -j2 --output-on-failure --no-tests=error "$@"
