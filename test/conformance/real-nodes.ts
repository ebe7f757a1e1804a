import { setTimeout as delay } from 'node:timers/promises';
import { PATCH } from '../support/embedded.ts';

/** The image whose Pods never become ready, and the image whose containers exit with an error. */
export const [UNREADY, FAILING] = ['web:unready', 'web:failing'];

/**
 * Does for a real control plane what its kubelets and a CSI driver would: it runs Pods, ends their deletion, and
 * provisions and grows volumes. Everything else is left to the real kube-controller-manager.
 */
export function runNodes(ask, signal) {
  let addresses = 0;
  const items = async (path) => (await ask('GET', path)).body.items;
  const pathOf = (plural, { metadata }) => `/api/v1/namespaces/${metadata.namespace}/${plural}/${metadata.name}`;

  async function runPod(pod) {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds, labels = {} } = pod.metadata;
    if (deletionGracePeriodSeconds)
      await ask('DELETE', pathOf('pods', pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    if (deletionTimestamp || pod.status.phase !== 'Pending') return;
    const { image } = pod.spec.containers[0];
    const phase = !labels['job-name'] || image === UNREADY ? 'Running' : image === FAILING ? 'Failed' : 'Succeeded';
    const ready = phase === 'Running' && image !== UNREADY ? 'True' : 'False';
    const podIP = `10.244.${++addresses >> 7}.${1 + (addresses & 127)}`;
    // The Job controller counts its back-off from this time, so it need not wait.
    const conditions = [{ type: 'Ready', status: ready, lastTransitionTime: '2020-01-01T00:00:00Z' }];
    await ask('PATCH', `${pathOf('pods', pod)}/status`, {
      metadata: { uid },
      status: { phase, podIP, podIPs: [{ ip: podIP }], conditions },
    });
  }

  async function provision(claim) {
    const { namespace, name, uid } = claim.metadata;
    const { accessModes, storageClassName, resources } = claim.spec;
    const [volume, capacity] = [`pvc-${uid}`, resources.requests];
    if (claim.status.phase === 'Pending' && claim.metadata.annotations?.['volume.kubernetes.io/storage-provisioner']) {
      const claimRef = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid };
      const spec = {
        accessModes,
        storageClassName,
        capacity,
        claimRef,
        csi: { driver: 'example.com', volumeHandle: volume },
      };
      await ask('POST', '/api/v1/persistentvolumes', { metadata: { name: volume }, spec });
    } else if (
      claim.status.phase === 'Bound' &&
      claim.spec.volumeName === volume &&
      claim.status.capacity.storage !== capacity.storage
    ) {
      await ask('PATCH', `/api/v1/persistentvolumes/${volume}`, { spec: { capacity } }, PATCH.merge);
      await ask('PATCH', `${pathOf('persistentvolumeclaims', claim)}/status`, { status: { capacity } });
    }
  }

  return (async () => {
    while (!signal.aborted) {
      await Promise.all((await items('/api/v1/pods')).map(runPod));
      await Promise.all((await items('/api/v1/persistentvolumeclaims')).map(provision));
      await delay(100);
    }
  })();
}
