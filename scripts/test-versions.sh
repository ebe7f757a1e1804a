#!/usr/bin/env bash
# Runs the runtime's tests on other versions of kube-apiserver: scripts/test-versions.sh [VERSION...] [VITEST FLAG...]
# With no version, it takes the oldest that is supported and the newest that conda-forge has.
set -euo pipefail
cd "$(dirname "$0")/.."

versions=()
while [ $# -gt 0 ] && [[ $1 != -* ]]; do versions+=("$1") && shift; done
[ ${#versions[@]} -gt 0 ] || versions=(1.30.3 1.34.3)

scripts/install-assets.sh
etcd=$PWD/.assets/etcd-3.6/bin/etcd
[ -x "$etcd" ] || etcd=$PWD/.assets/kubernetes/bin/etcd

failed=()
for version in "${versions[@]}"; do
  folder=$PWD/.assets/versions/$version
  [ -x "$folder/bin/kube-apiserver" ] || micromamba create -q -y -p "$folder" -c conda-forge "kubernetes-server=$version"
  ln -sf "$etcd" "$PWD/.assets/kubernetes/bin/kubectl" "$folder/bin/"
  "$folder/bin/kube-apiserver" --version
  KUBEBUILDER_ASSETS=$folder/bin npx vitest run --project all --tagsFilter='!long' \
    test/{guarantees,context,cache,fleet,releases,replicas,webhooks}/ test/cli/run.test.ts "$@" || failed+=("$version")
done

if [ ${#failed[@]} -gt 0 ]; then
  echo "The tests failed on Kubernetes ${failed[*]}." >&2
  exit 1
fi
