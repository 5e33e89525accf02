#!/usr/bin/env bash
# Installs what is missing, and builds the Debian package: build-package/twind_VERSION_ARCH.deb.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
umask 022

tools/build.sh build-package twind -DTWIND_TESTS=OFF
rm -f build-package/twind_*.deb
cpack --config build-package/CPackConfig.cmake -B build-package
