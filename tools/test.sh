#!/usr/bin/env bash
# Installs what is missing, and builds and runs each test once: the program's own tests and the long
# loops in the release build, and the rest under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: tools/test.sh [OPTION...]    (those of ctest, such as -R Link)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

# Many tests wait for a broker, so more run at once than there are cores.
options=(--parallel $(($(nproc) + 1)) --output-on-failure "$@")
(($#)) || options+=(--no-tests=error)

tools/build.sh build release_tests
ctest --test-dir build -L ^release "${options[@]}"

tools/build.sh build-sanitize unit_tests -DTWIND_SANITIZE=address,undefined
UBSAN_OPTIONS=print_stacktrace=1 ctest --test-dir build-sanitize -L ^unit "${options[@]}"
