#!/usr/bin/env bash
# Installs those Debian packages of the given lists that are missing.
# Usage: tools/setup.sh [LIST...]    (default: deploy/packages.txt)
set -euo pipefail

fail() {
  echo "setup: $*" >&2
  exit 1
}

(($#)) || set -- "$(dirname "$(readlink -f "$0")")/../deploy/packages.txt"
packages=$(sed 's/#.*//' -- "$@")

if ! command -v dpkg-query >/dev/null; then
  echo "setup: this is not Debian, so install your system's equivalents of $* yourself" >&2
  exit 0
fi

missing=()
for package in $packages; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null || true)
  grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "setup: installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
  as_root=(sudo "${as_root[@]}")
fi
"${as_root[@]}" apt-get -q update
"${as_root[@]}" apt-get -q install --yes --no-install-recommends "${missing[@]}"
