#!/usr/bin/env bash
# Tests the web page in headless Chromium, installing what is missing.
# Usage: tests/browser/run.sh [TWIND [FILE...]]    (default: build/twind, and all tests/browser/*_test.js)
# TWIND_CHROMIUM names the browser (default: chromium on the PATH).
set -euo pipefail

top=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
TWIND=$(realpath -e -- "${1:-$top/build/twind}")
cd "$top"

[[ -n ${TWIND_CHROMIUM:-} ]] || tools/setup.sh deploy/packages-browser.txt
tools/setup_npm.sh
TWIND_CHROMIUM=${TWIND_CHROMIUM:-$(command -v chromium)}
export TWIND TWIND_CHROMIUM
files=("${@:2}")
((${#files[@]})) || files=(tests/browser/*_test.js)
exec node --test --test-reporter=spec "${files[@]}"
