#!/usr/bin/env bash
# Runs real Keystone, Neutron, Placement, Glance, Nova, Cinder and Octavia on loopback, for the tests of the OpenStack
# provider. docs/openstack-services.md has the details.
set -euo pipefail
scripts=$(cd "$(dirname "$0")/openstack" && pwd)
home=$(realpath -m "${OPENSTACK_HOME:-$scripts/../../.assets/openstack}")
programs=$home/programs
data=$home/data
port=${OPENSTACK_PORT:-15000}

fail() {
  echo "$1" >&2
  exit "${2:-1}"
}

# Installing the packages would start services and replace parts of the system, so they are only unpacked.
install() {
  [ ! -d "$programs" ] || return 0
  grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release || fail "this needs Debian 12, whose packages hold OpenStack Zed"
  [ -x /usr/bin/python3 ] || fail "this needs Debian's own Python; install the package python3"
  local folder=$home/unpacking packages
  rm -rf "$folder"
  mkdir -p "$folder/root"
  apt-cache show python3-nova >/dev/null 2>&1 || apt-get update -qq
  packages=$(apt-get install --simulate --no-install-recommends python3-{keystone,neutron,placement,glance,nova,cinder,octavia} |
    awk '$1 == "Inst" && $2 !~ /systemd|udev|^sudo|^open-iscsi/ { print $2 }')
  # shellcheck disable=SC2086
  (cd "$folder" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" $packages {neutron,nova,glance,cinder}-common)
  for package in "$folder"/*.deb; do dpkg -x "$package" "$folder/root"; done
  mv "$folder/root" "$programs"
  rm -r "$folder"
}

# A process ID is used again after a reboot, so the command must be ours too.
running() {
  [ -f "$data/pid" ] && grep -qsaF "$data" "/proc/$(cat "$data/pid")/cmdline"
}

stop() {
  running || return 0
  kill -- "-$(cat "$data/pid")"
  while running; do sleep 0.2; done
}

start() {
  install
  if ! running; then
    # A first start that was cut short leaves half a database.
    [ -f "$data/clouds.yaml" ] || rm -rf "$data"
    mkdir -p "$data"
    chmod 700 "$data"
    rm -f "$data/ready"
    local libraries
    libraries=$programs/usr/lib/$(uname -m)-linux-gnu
    env -i HOME="$data" PATH=/usr/bin:/bin LANG=C.UTF-8 PYTHONWARNINGS=ignore PYTHONPYCACHEPREFIX="$home/bytecode" \
      PYTHONPATH="$programs/usr/lib/python3/dist-packages:$data/plugins" \
      LD_LIBRARY_PATH="$libraries:$libraries/blas:$libraries/lapack" \
      setsid /usr/bin/python3 "$scripts/main.py" "$programs" "$data" "$port" >"$data/main.log" 2>&1 </dev/null &
    echo $! >"$data/pid"
    sleep 1
  fi
  until [ -f "$data/ready" ]; do
    running || fail "OpenStack did not start; its logs are in $data"$'\n'"$(tail -n 20 "$data/main.log")"
    sleep 1
  done
  echo "$data/clouds.yaml"
}

case "${1:-}" in
install | start | stop) "$1" ;;
reset) stop && rm -rf "$data" ;;
*) fail "usage: $0 install | start | stop | reset" 2 ;;
esac
