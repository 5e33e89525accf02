#!/usr/bin/env bash
# Checks the layout and the health of C, C++, shell, Python and JavaScript files.
# Usage: tools/lint.sh [FILE...]    (default: all tracked files)
# TWIND_BUILD names the build folder (default: build), where passes of clang-tidy are remembered.
set -euo pipefail

top=$(dirname "$(dirname "$(readlink -f "$0")")")
files=()
for file in "$@"; do files+=("$(realpath -e --relative-to="$top" -- "$file")"); done
cd "$top"
export build=${TWIND_BUILD:-build}

# Prints a source's name, and those of the project's files that it includes at any depth.
with_includes() {
  local -A seen=(["$1"]=1)
  local queue=("$1") i included
  for ((i = 0; i < ${#queue[@]}; i++)); do
    while read -r included; do
      [[ -f $included && -z ${seen[$included]:-} ]] || continue
      seen[$included]=1
      queue+=("$included")
    done < <(sed -n 's/^#include "\(.*\)".*/\1/p' "${queue[i]}")
  done
  printf '%s\n' "${queue[@]}"
}

# Runs clang-tidy on one batch of sources, unless it has passed as it stands.
tidy() {
  local batch=$1 key output
  key=$(with_includes "$batch" | xargs -d '\n' sha256sum .clang-tidy tools/lint.sh | sha256sum)
  local record=$build/lint/passed/${key%% *}
  [[ ! -f $record ]] || return 0
  echo "clang-tidy ${batch##*/CMakeFiles/}"
  if ! output=$(clang-tidy-22 --quiet -p "$build/lint" "$batch" 2>&1); then
    echo "$output"
    return 1
  fi
  touch "$record"
}
export -f with_includes tidy

failed=()
# check NAME PATTERN COMMAND... gives the command the files whose names match the pattern.
check() {
  local name=$1 pattern=$2 chosen
  shift 2
  mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -P "$pattern")
  ((${#chosen[@]} == 0)) || "$@" "${chosen[@]}" || failed+=("$name")
}

# Prints what the compiler is given for the named sources: the batches of cmake/unity.cmake that
# include them, or the source itself where it is compiled alone.
batches_of() {
  local compiled file
  mapfile -t compiled < <(sed -n 's/^ *"file": "\(.*\)".*/\1/p' "$build/lint/compile_commands.json")
  for file in "$@"; do
    grep -lxF "#include \"$top/$file\"" "${compiled[@]}" || echo "$top/$file"
  done | sort -u
}

# Headers are checked through the sources that include them.
tidy_all() {
  # A folder of its own, since Clang cannot read the headers that GCC has precompiled.
  cmake -S . -B "$build/lint" -G Ninja -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null || return
  mkdir -p "$build/lint/passed"
  # shellcheck disable=SC2016 # The inner shell expands $1.
  batches_of "$@" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy "$1"' tidy
}

npm_tool() { tools/setup_npm.sh && "node_modules/.bin/$1" "${@:2}"; }

# The page's modules import each other, so a change to one checks them all.
page_types() { npm_tool tsc --project tsconfig.json; }

tools/setup.sh deploy/packages.txt deploy/packages-lint.txt
if ((${#files[@]} == 0)); then
  tracked=$(git ls-files)
  mapfile -t files <<<"$tracked"
fi

check clang-format '\.[ch](pp)?$' clang-format-19 --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$|^deploy/debian/p' shellcheck
check flake8 '\.py$' /usr/bin/python3 -m flake8 --max-line-length=100
# Debian's Python packages, Paho among them, come without type stubs.
check mypy '^(?!tests/).*\.py$' /usr/bin/python3 -m mypy --strict --ignore-missing-imports \
  --explicit-package-bases --cache-dir="$build/lint/mypy"
check eslint '\.js$' npm_tool eslint --max-warnings=0
check tsc '^service/web/page/.*\.js$' page_types
check clang-tidy '\.c(pp)?$' tidy_all

if ((${#failed[@]})); then
  echo "lint: failed: ${failed[*]}" >&2
  exit 1
fi
echo "lint: passed"
