import { join } from 'node:path';
import { OpenStackCluster, OpenStackMachine, OpenStackMachineTemplate } from 'evenkeel/openstack';
import { projectRoot } from '../support/assets.ts';
import { readCrd } from '../support/upstream-crd.ts';

export const UPSTREAM = join(projectRoot, '../shared/upstream/openstack');
export const KINDS = [OpenStackCluster, OpenStackMachine, OpenStackMachineTemplate];

/** One of our kinds, with upstream's CRD. That gets its contract label only when a release is built. */
export function upstreams({ apiVersion, kind, crd: { metadata, spec } }) {
  const crd = readCrd(join(UPSTREAM, `${spec.group}_${spec.names.plural}.yaml`));
  crd.metadata.labels = metadata.labels;
  return { apiVersion, kind, crd };
}
