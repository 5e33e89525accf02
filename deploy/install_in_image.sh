#!/usr/bin/env bash
# Turns a bare Debian 12 into the container image: installs the package, and adds the user 10001
# with a home for the store. Run as root.
# Usage: deploy/install_in_image.sh PACKAGE.deb
set -euo pipefail
package=$(realpath -e "${1:?name the .deb}")

apt-get -q update
DEBIAN_FRONTEND=noninteractive apt-get -q install --yes --no-install-recommends "$package"
apt-get clean
rm -rf /var/lib/apt/lists/*

groupadd --gid 10001 twind
useradd --uid 10001 --gid twind --home-dir /var/lib/twind --shell /usr/sbin/nologin twind
install -d -o twind -g twind /var/lib/twind
