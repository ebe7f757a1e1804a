#!/usr/bin/env bash
# Installs etcd, kube-apiserver, kube-controller-manager and kubectl into .assets/, where the tests look for them,
# the newest Node LTS beside them, for the test of the installed package, Helm, promtool and cloud-init.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not on PATH; install it, or set KUBEBUILDER_ASSETS to a folder with etcd, kube-apiserver and kubectl" >&2
  exit 1
fi

# Neither conda-forge nor Debian has a maintained etcd, so Go builds it.
build_etcd() {
  local program=$PWD/.assets/etcd-${1%.*}/bin/etcd folder
  [ ! -x "$program" ] || return 0
  folder=$(mktemp -d)
  cat >"$folder/main.go" <<'GO'
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() { etcdmain.Main(os.Args) }
GO
  (
    cd "$folder"
    go mod init etcd
    go get "go.etcd.io/etcd/server/v3/etcdmain@v$1"
    # Fewer collections in the compiler, and no debug information, make the build cheaper and the program no different.
    GOGC=400 CGO_ENABLED=0 go build -gcflags=all=-dwarf=false -ldflags='-s -w' -o "$program"
  )
  rm -r "$folder"
}

# The build takes longest, so the downloads go on beside it.
built=
if command -v go >/dev/null; then
  build_etcd 3.6.16 &
  built=$!
else
  echo "Go is not on PATH, so etcd 3.6 is not built. The tests will use etcd 3.4, and skip those of streamed lists." >&2
fi

[ -x .assets/kubernetes/bin/kube-apiserver ] ||
  micromamba create -q -y -p "$PWD/.assets/kubernetes" -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd
# The local provider's clusters are upgraded from this version.
[ -x .assets/kubernetes-1.33/bin/kube-apiserver ] ||
  micromamba create -q -y -p "$PWD/.assets/kubernetes-1.33" -c conda-forge kubernetes-server=1.33.4
# The etcd operator's clusters are upgraded from this version.
[ -x .assets/etcd-3.4.9/bin/etcd ] || micromamba create -q -y -p "$PWD/.assets/etcd-3.4.9" -c conda-forge etcd=3.4.9
[ -x .assets/helm/bin/helm ] || micromamba create -q -y -p "$PWD/.assets/helm" -c conda-forge kubernetes-helm=4
[ -x .assets/node-lts/bin/node ] || micromamba create -q -y -p "$PWD/.assets/node-lts" -c conda-forge nodejs=26

# conda-forge's Prometheus has no promtool. Debian's is unpacked, not installed, so that no service is started.
if [ ! -x .assets/promtool ] && command -v apt-get >/dev/null; then
  folder=$(mktemp -d)
  (cd "$folder" && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } && dpkg -x ./*.deb .)
  cp "$folder/usr/bin/promtool" .assets/promtool
  rm -r "$folder"
fi

# The same for cloud-init, whose schema check the tests run with Debian's Python, and for the modules that it imports.
if [ ! -x .assets/cloud-init/usr/bin/cloud-init ] && command -v apt-get >/dev/null; then
  folder=$(mktemp -d)
  packages=(cloud-init python3-{attr,certifi,chardet,charset-normalizer,configobj,idna,jinja2,json-pointer,jsonpatch}
    python3-{jsonschema,markupsafe,netifaces,pyrsistent,requests,serial,six,urllib3,yaml})
  (cd "$folder" && { apt-get download -qq "${packages[@]}" || { apt-get update -qq && apt-get download -qq "${packages[@]}"; }; })
  for package in "$folder"/*.deb; do dpkg -x "$package" "$folder/root"; done
  mv "$folder/root" .assets/cloud-init
  rm -r "$folder"
fi

# Only when asked: the container runtime of the local provider's real workers.
if [ "${1:-}" = containers ] && [ ! -d .assets/containers ]; then
  folder=$(mktemp -d)
  packages=(containerd runc busybox-static containernetworking-plugins)
  (cd "$folder" && { apt-get download -qq "${packages[@]}" || { apt-get update -qq && apt-get download -qq "${packages[@]}"; }; })
  for package in "$folder"/*.deb; do dpkg -x "$package" "$folder/root"; done
  mv "$folder/root" .assets/containers
  rm -r "$folder"
fi

wait $built

# Only when asked: the version before it, for the etcd operator's upgrade.
if [ "${1:-}" = etcd ]; then build_etcd 3.5.37; fi
