// Three control-plane Machines race to begin a cluster, and a worker waits for them.

import { defineOperator, defineResource } from 'evenkeel';
import { Cluster, KubeadmConfig, Machine } from 'evenkeel/cluster-api';
import { ConfigMap, Node, Secret } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { z } from 'zod';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { standInCryptography } from '../rules/stand-in-cryptography.ts';

const NAMES = ['a', 'b', 'c', 'worker'];
const loose = z.looseObject({});
const labels = { 'cluster.x-k8s.io/v1beta2': 'v1' };
const Site = defineResource({ apiVersion: 'example.com/v1', kind: 'Site', spec: loose, status: loose, labels });
const status = { initialization: { provisioned: true } };

const object = ({ apiVersion, kind }, name, spec, more?) => ({ apiVersion, kind, metadata: { name }, spec, ...more });
const refTo = ({ apiVersion, kind }, name) => ({ apiGroup: apiVersion.split('/')[0], kind, name });
const textOf = (secret, key) => atob(secret?.data[key] ?? '');

/** The Machines that have been given their data. */
const served = (world) =>
  world
    .list(Machine)
    .filter(({ spec }) => spec.bootstrap.dataSecretName)
    .map(({ metadata: { name } }) => ({ name, data: textOf(world.get(Secret, name), 'value') }));

export default defineScenario({
  operator: (environment) =>
    defineOperator({ ...createClusterApiOperator(environment, environment.outside), webhooks: [] }),
  outside: () => ({ cryptography: standInCryptography(), authorities: new Set() }),
  clusters: { demo: {} },
  standIns: false,
  objects: [
    Site.crd,
    object(Site, 'demo', { controlPlaneEndpoint: { host: 'demo.example.com', port: 443 } }, { status }),
    object(Cluster, 'demo', { infrastructureRef: refTo(Site, 'demo') }),
    ...NAMES.flatMap((name) => [
      object(Site, name, { providerID: `test://${name}` }, { status }),
      object(KubeadmConfig, name, {}),
      object(
        Machine,
        name,
        {
          clusterName: 'demo',
          version: 'v1.34.0',
          bootstrap: { configRef: refTo(KubeadmConfig, name) },
          infrastructureRef: refTo(Site, name),
        },
        { metadata: { name, labels: name === 'worker' ? {} : { 'cluster.x-k8s.io/control-plane': '' } } },
      ),
    ]),
  ],
  steps: [
    '2m',
    (world) => {
      for (const { name } of served(world))
        world.cluster('demo').apply(Node, { metadata: { name }, spec: { providerID: `test://${name}` } });
    },
    '6m',
  ],
  invariants: {
    'one Machine inits at most': (world) =>
      served(world).filter(({ data }) => data.includes('kubeadm init')).length <= 1,
    'the authority is made once': (world) => {
      const key = textOf(world.get(Secret, 'demo-ca'), 'tls.key');
      return !key || world.outside.authorities.add(key).size === 1;
    },
  },
  goal: (world) =>
    !world.get(ConfigMap, 'demo-lock') &&
    served(world).length === NAMES.length &&
    served(world).every(({ data }) => {
      const [, id] = /token: "(\w+)\./.exec(data) ?? [];
      return (
        data.includes('kubeadm init') ||
        world.cluster('demo').get(Secret, `bootstrap-token-${id}`, { namespace: 'kube-system' })
      );
    }),
  // Which Machine wins, and so each key and token, differs from trial to trial.
  exempt: [Secret, KubeadmConfig, Machine, Node].map((kind) => ({ kind })),
  without: ['delete', 'recreate'],
});
