#!/usr/bin/env bash
# Proves the package lists in bare Debian 12 roots. In one, a user with sudo runs the README's
# commands in a clone of HEAD, and then the Dockerfile's build. A second root gets only the
# resulting package, and runs the demo, the services of deploy/compose.yaml and the twin of an FMU as
# a plain user. Run as root, with debootstrap, git, iproute2 and micromamba (see export_fmu.sh).
#
# Usage: tools/clean_root.sh FOLDER [--mirror URL] [--deb FILE | --configure-only]
#   FOLDER            holds the roots; its base/ is made once and used again
#   --mirror URL      a Debian mirror (default: the one that apt uses here)
#   --deb FILE        skip the first root, and try this package in the second
#   --configure-only  stop once the first root has installed the packages and configured the build
set -euo pipefail
top=$(dirname "$(dirname "$(readlink -f "$0")")")

fail() {
  echo "clean_root: $*" >&2
  exit 1
}

roots=$(realpath -m "${1:?name a folder for the roots}")
shift
mirror='' deb='' configure_only=false
while (($#)); do
  case $1 in
    --mirror) mirror=${2:?--mirror needs a URL} && shift ;;
    --deb) deb=$(realpath -e "${2:?--deb needs a file}") && shift ;;
    --configure-only) configure_only=true ;;
    *) fail "unknown argument $1; the top of this file gives the usage" ;;
  esac
  shift
done
((EUID == 0)) || fail "run this as root"

make_base() {
  [[ ! -d $roots/base ]] || return 0
  # shellcheck disable=SC2016 # apt fills in the field.
  [[ -n $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || fail "apt knows no Debian mirror; name one with --mirror"
  rm -rf --one-file-system "$roots/base.part"
  mkdir -p "$roots"
  unshare --mount debootstrap --variant=minbase bookworm "$roots/base.part" "$mirror"
  mv "$roots/base.part" "$roots/base"
}

# Makes $root a fresh copy of the base, in which installing a package starts no service.
new_root() {
  root=$roots/$1
  [[ ! -e $root || -f $root/.clean_root ]] || fail "$root is not a root of mine; name another folder"
  rm -rf --one-file-system "$root"
  mkdir "$root"
  touch "$root/.clean_root"
  cp -a "$roots/base/." "$root"
  cp /etc/hosts /etc/resolv.conf "$root/etc"
  printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
  chmod +x "$root/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-sync" # The root is thrown away.
}

# inside USER SCRIPT [--net] runs a script in $root; with --net, on a loopback of its own. Its mounts
# and processes are in namespaces of their own, so all are gone when it ends, however it ends.
inside() {
  local user=$1 script=$2 own_network=${3:-} path=/usr/bin:/bin
  [[ $user != root ]] || path=/usr/sbin:/sbin:$path
  echo "clean_root: as $user: $script"
  # shellcheck disable=SC2016 # The inner shells expand their own arguments.
  unshare --mount --pid --fork --kill-child ${own_network:+"$own_network"} bash -ec '
    mount -t proc proc "$1/proc"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$1/dev/pts"
    [[ -z $2 ]] || ip link set lo up
    chroot --userspec "$3:$3" "$1" env -i PATH="$4" bash -euo pipefail -c \
      "export HOME=~$3; cd; $5"' - "$root" "$own_network" "$user" "$path" "$script" </dev/null
}

build_from_clone() {
  new_root source
  inside root 'apt-get -q update; apt-get -q install --yes sudo; useradd --create-home builder'
  echo 'builder ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/builder"
  git clone --quiet --no-hardlinks "$top" "$root/home/builder/twind"
  inside root 'chown -R builder: /home/builder'
  if $configure_only; then
    inside builder 'cd twind; tools/setup.sh; cmake -S . -B build -G Ninja'
    return
  fi
  local readme
  readme=$(awk '/^```/ { if (on) exit; on = 1; next } on' "$root/home/builder/twind/README.md")
  [[ $readme == *tools/* ]] || fail "the README's first block has no commands"
  inside builder "cd twind; ${readme/tools\/demo.sh/tools/demo.sh --for 30s}"
  # As the Dockerfile does, without what .dockerignore leaves out.
  inside builder 'cd twind; rm -rf .git .ci tests; tools/package.sh -DTWIND_TESTS=OFF'
  deb=$(echo "$root"/home/builder/twind/build/twind_*.deb)
}

try_package() {
  new_root installed
  cp "$deb" "$root/tmp/twind.deb"
  cp "$top/deploy/install_in_image.sh" "$root/tmp"
  inside root '/tmp/install_in_image.sh /tmp/twind.deb; dpkg --verify twind'
  inside twind 'twind --version; twind demo --for 10s; test -s twind-demo/demo.svg' --net

  inside root 'apt-get -q update; apt-get -q install --yes mosquitto-clients
    cp /usr/share/twind/examples/motor/motor.toml /etc/twind/twins'
  inside twind '/usr/sbin/mosquitto -c /usr/share/twind/deploy/compose-broker.conf &
    TWIND_STORE=/var/lib/twind/twind.db twind run /etc/twind/twins &
    sleep 2
    /usr/share/twind/examples/motor/publish_motor.sh mqtt://localhost:1883 5
    mosquitto_sub -t twind/motor1/state -C 1 -W 10 | grep "\"speed\":1[67][0-9]\."
    kill %2; wait %2; test -s twind.db' --net

  cp "$roots/Motor.fmu" "$root/tmp"
  # The FMU's winding has no sensor, so its temperature can only come from the FMU's own code.
  # shellcheck disable=SC2016 # The inner shell expands these.
  inside twind 'cd "$(mktemp -d)"; cp /usr/share/twind/examples/modelica/motor.toml /tmp/Motor.fmu .
    twind simulate Motor.fmu --until 10min --every 1min | tail -n 1 | grep ",326\.8"
    /usr/sbin/mosquitto -c /usr/share/twind/deploy/compose-broker.conf &
    twind run motor.toml --store twind.db &
    sleep 2
    for _ in {1..30}; do
      mosquitto_pub -t plant/motor1/telemetry -m "{\"voltage\": 12, \"speed\": 199}"; sleep 0.1
    done
    mosquitto_sub -t twind/motor1/state -C 1 -W 10 | grep "\"live\".*\"T\":29[3-9]\."
    kill %2; wait %2' --net

  inside root 'apt-get -q purge --yes twind; test ! -e /etc/twind/twind.env
    test -e /etc/twind/twins/motor.toml; test -e /var/lib/twind/twind.db'
}

make_base
$configure_only || "$top/tools/export_fmu.sh" "$roots"
[[ -n $deb ]] || build_from_clone
[[ -z $deb ]] || try_package
echo "clean_root: passed"
