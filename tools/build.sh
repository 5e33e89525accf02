#!/usr/bin/env bash
# Installs what is missing, then configures and builds. Warnings are errors when CI is set.
# Usage: tools/build.sh FOLDER TARGET [CMAKE_OPTION...]    (FOLDER is below the top of the tree)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

folder=${1:?name a build folder, such as build}
target=${2:?name a target, such as twind or all}
shift 2

tools/setup.sh

options=(--log-level=WARNING -DTWIND_WERROR="$([[ -n ${CI:-} ]] && echo ON || echo OFF)")
# A folder that was configured by hand keeps its generator.
[[ -f $folder/CMakeCache.txt ]] || options+=(-G Ninja)
cmake -S . -B "$folder" "${options[@]}" "$@"
cmake --build "$folder" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
