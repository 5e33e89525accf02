#!/usr/bin/env bash
# Installs the npm packages that check the web page and Sparkplug, unless they are there as the lock file has them.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

command -v npm >/dev/null || tools/setup.sh deploy/packages-npm.txt
if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed
fi
