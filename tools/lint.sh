#!/usr/bin/env bash
# Checks the layout and the health of C++, shell and Python files.
# Usage: tools/lint.sh [FILE...]    (default: all tracked files)
# TWIND_BUILD names the build folder (default: build), where passes of clang-tidy are remembered.
set -euo pipefail

top=$(dirname "$(dirname "$(readlink -f "$0")")")
files=()
for file in "$@"; do files+=("$(realpath -e --relative-to="$top" -- "$file")"); done
cd "$top"
export build=${TWIND_BUILD:-build}

# Prints a file's name, and those of the project's headers that it includes at any depth.
with_headers() {
  local -A seen=(["$1"]=1)
  local queue=("$1") i header
  for ((i = 0; i < ${#queue[@]}; i++)); do
    while read -r header; do
      [[ -f $header && -z ${seen[$header]:-} ]] || continue
      seen[$header]=1
      queue+=("$header")
    done < <(sed -n 's/^#include "\(.*\)".*/\1/p' "${queue[i]}")
  done
  printf '%s\n' "${queue[@]}"
}

# Runs clang-tidy on one source, unless it has passed as it stands.
tidy() {
  local file=$1 record=$build/lint/$1.passed key output
  local options=(--quiet -p "$build/lint" --extra-arg=-Wno-error)
  key=$(with_headers "$file" | xargs -d '\n' sha256sum .clang-tidy tools/lint.sh | sha256sum)
  [[ ! -f $record || $(<"$record") != "$key" ]] || return 0
  echo "clang-tidy $file"
  if ! output=$(clang-tidy-19 "${options[@]}" "$file" 2>&1); then
    echo "$output"
    return 1
  fi
  mkdir -p "$(dirname "$record")"
  echo "$key" >"$record"
}
export -f with_headers tidy

failed=()
# check NAME PATTERN COMMAND... gives the command the files whose names match the pattern.
check() {
  local name=$1 pattern=$2 chosen
  shift 2
  mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -P "$pattern")
  ((${#chosen[@]} == 0)) || "$@" "${chosen[@]}" || failed+=("$name")
}

# Headers are checked through the sources that include them.
tidy_all() {
  [[ -f $build/compile_commands.json ]] || cmake -S . -B "$build" -G Ninja >/dev/null || return
  # Clang cannot read the headers that GCC has precompiled, and the sources must do without them.
  mkdir -p "$build/lint"
  sed -E 's/ -include [^ ]*cmake_pch\.hxx//' "$build/compile_commands.json" \
    >"$build/lint/compile_commands.json"
  # shellcheck disable=SC2016 # The inner shell expands $1.
  printf '%s\n' "$@" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy "$1"' tidy
}

tools/setup.sh deploy/packages.txt deploy/packages-lint.txt
if ((${#files[@]} == 0)); then
  tracked=$(git ls-files)
  mapfile -t files <<<"$tracked"
fi

check clang-format '\.[ch]pp$' clang-format-19 --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$' shellcheck
check flake8 '\.py$' /usr/bin/python3 -m flake8 --max-line-length=100
# Debian's Python packages, Paho among them, come without type stubs.
check mypy '^(?!tests/).*\.py$' /usr/bin/python3 -m mypy --strict --ignore-missing-imports \
  --cache-dir="$build/lint/mypy"
check clang-tidy '\.cpp$' tidy_all

if ((${#failed[@]})); then
  echo "lint: failed: ${failed[*]}" >&2
  exit 1
fi
echo "lint: passed"
