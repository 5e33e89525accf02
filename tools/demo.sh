#!/usr/bin/env bash
# Installs what is missing, builds build/twind and runs the demo.
# Usage: tools/demo.sh [NAME] [OPTION...]    (those of `twind demo`)
set -euo pipefail
top=$(dirname "$(dirname "$(readlink -f "$0")")")

"$top/tools/build.sh" build twind
exec "$top/build/twind" demo "$@"
