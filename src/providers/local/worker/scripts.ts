// The two scripts that set a real worker up. They are constant: whatever varies reaches them as an argument or a file.

import { ARCHITECTURE } from '../names.ts';

/** Where the worker's folders are mounted. Its unprivileged user has no access to the data folder. */
export const MOUNTS = {
  node: '/run/evenkeel/node',
  runtime: '/run/evenkeel/runtime',
  kubernetes: '/run/evenkeel/kubernetes',
  images: '/run/evenkeel/images',
} as const;

/** An image built from the container runtime's busybox. It is also the Pods' sandbox image. */
export const BUSYBOX_IMAGE = 'localhost/busybox:1';

/**
 * Runs as root in a new mount namespace. It creates the other namespaces, prints a line, and keeps them alive until its
 * input ends.
 */
export const HOLD = `set -e
mount -n -t tmpfs -o mode=1777 tmpfs /mnt
for name in ${Object.keys(MOUNTS).join(' ')}; do
  mkdir -p /mnt/evenkeel/$name
  mount -n --bind "$1" /mnt/evenkeel/$name
  shift
done
mount -n --rbind /mnt /run
exec unshare --user --net --mount sh -c 'echo; read line'
`;

/**
 * Runs as PID 1 in those namespaces, with the kubelet's flags as arguments. It exits when its input ends, and the
 * kernel then kills the other processes.
 */
export const BOOT = `set -e
cd ${MOUNTS.node}
export HOME=$PWD TMPDIR=/run PATH=${MOUNTS.runtime}/usr/bin:${MOUNTS.runtime}/usr/sbin:$PATH
busybox=${MOUNTS.runtime}/bin/busybox
for folder in /var/lib /var/log; do mount -n -t tmpfs tmpfs $folder; done
$busybox ip link set lo up

rm -rf image
mkdir -p image/root/bin
cp $busybox image/root/bin
$busybox chroot image/root /bin/busybox --install -s /bin
$busybox tar -C image/root -cf image/layer.tar bin
digest=$($busybox sha256sum image/layer.tar | $busybox cut -c1-64)
echo '[{"Config":"config.json","RepoTags":["${BUSYBOX_IMAGE}"],"Layers":["layer.tar"]}]' > image/manifest.json
echo '{"architecture":"${ARCHITECTURE}","os":"linux","config":{"Env":["PATH=/bin"],"Cmd":["sleep","2147483647"]},
  "rootfs":{"type":"layers","diff_ids":["sha256:'$digest'"]}}' > image/config.json
$busybox tar -C image -cf image/busybox.tar manifest.json config.json layer.tar

keep() { while :; do "$@" || :; sleep 2; done; }
keep containerd --config containerd.toml &
{
  until ctr --namespace k8s.io images import image/busybox.tar; do sleep 1; done
  for image in ${MOUNTS.images}/*.tar; do [ ! -f "$image" ] || ctr --namespace k8s.io images import "$image" || :; done
  keep ${MOUNTS.kubernetes}/kubelet "$@"
} &
cat > /dev/null
`;
