#!/usr/bin/env bash
# Installs what is missing, and builds the Debian package: build/twind_VERSION_ARCH.deb.
# Usage: tools/package.sh [CMAKE_OPTION...]    (such as -DTWIND_TESTS=OFF)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
umask 022

tools/build.sh build twind -DCMAKE_BUILD_TYPE=Release -DTWIND_SANITIZE= "$@"
rm -f build/twind_*.deb
cpack --config build/CPackConfig.cmake -B build
