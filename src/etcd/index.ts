/**
 * Runs clusters of etcd: it begins, scales and upgrades them, and replaces their dead members.
 *
 * @packageDocumentation
 */

import { defineOperator, type Environment, type Operator } from 'evenkeel';
import { PersistentVolumeClaim, Pod, Secret, Service } from 'evenkeel/kinds';
import { etcdClusters } from './controller.ts';

export { EtcdCluster } from './kind.ts';

const READ = ['get', 'list', 'watch'];

/** The operator, for `start`. It must be able to resolve and reach the members' Pods. */
export default function etcd(environment: Environment): Operator {
  return defineOperator({
    name: 'etcd',
    controllers: [etcdClusters(environment)],
    permissions: [
      { kind: Pod, verbs: [...READ, 'create', 'patch', 'delete'] },
      { kind: PersistentVolumeClaim, verbs: [...READ, 'create', 'delete'] },
      { kind: Service, verbs: [...READ, 'create', 'patch'] },
      { kind: Secret, verbs: READ },
    ],
  });
}
