// Stands in for the kubelet and the Service network: it runs the program of each Deployment that has replicas.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Deployment, Service, ServiceAccount } from 'evenkeel/kinds';
import { onTestFinished } from 'vitest';
import { Admin } from '../support/admin.ts';
import { EVENKEEL } from '../support/command.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import type { Management } from './management.ts';

/** The image that stands for one of our operators. */
export const imageOf = (operator: string, tag = '1') => `evenkeel.test/${operator}:${tag}`;

const UPSTREAM = {
  'capi-controller-manager': 'core-manager',
  'capi-kubeadm-bootstrap-controller-manager': 'bootstrap-manager',
  'capi-kubeadm-control-plane-controller-manager': 'control-plane-manager',
  'capd-controller-manager': 'test-provider',
};

/** Runs one of ours with its Pod's arguments and account. Its webhooks listen on its Service's address, on `lo`. */
async function startOurs(management: Management, { metadata, spec }) {
  const { server, folder } = management;
  const admin = new Admin(server, metadata.namespace);
  const {
    serviceAccountName,
    containers: [{ image, args }],
  } = spec.template.spec;
  const service = await admin.get(Service, `${metadata.name}-webhook`);
  if (!service) return undefined;
  const { clusterIP } = service.spec;
  execFileSync('ip', ['address', 'replace', `${clusterIP}/32`, 'dev', 'lo']);
  const { token } = (
    await call(server, 'POST', admin.path(ServiceAccount, `${serviceAccountName}/token`), { spec: {} })
  ).body.status;
  const config = JSON.parse(kubeconfigFor({ ...server, token }));
  config.contexts[0].context.namespace = metadata.namespace;
  const file = join(folder, `${metadata.name}.kubeconfig`);
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
  const flags = [...args.filter((arg) => !arg.includes('-bind-address=')), `--webhook-bind-address=${clusterIP}:443`];
  const log = openSync(management.logFile(metadata.name), 'a');
  const child = spawn(
    process.execPath,
    [EVENKEEL, 'run', /\/(.*):/.exec(image)[1], `--kubeconfig=${file}`, '--log-format=json', ...flags],
    { stdio: ['ignore', log, log] },
  );
  const ended = once(child, 'exit');
  return () => child.kill() && ended;
}

/** From now until the test ends. A Deployment's status follows its program. */
export function runDeployments(management: Management): void {
  const running = new Map();
  let isOver = false;
  async function sync() {
    const { items } = (await call(management.server, 'GET', '/apis/apps/v1/deployments')).body;
    const wanted = items.filter(({ spec }) => spec.replicas > 0 && !isOver);
    for (const [uid, stop] of running) {
      if (wanted.some(({ metadata }) => metadata.uid === uid)) continue;
      await stop();
      running.delete(uid);
    }
    for (const deployment of wanted.filter(({ metadata }) => !running.has(metadata.uid))) {
      const program = UPSTREAM[deployment.metadata.name];
      const stop = program
        ? await management.start(program).then(() => () => management.stop(program))
        : await startOurs(management, deployment);
      if (stop) running.set(deployment.metadata.uid, stop);
    }
    for (const {
      metadata,
      status: { replicas: shown = 0 },
    } of items) {
      const replicas = Number(running.has(metadata.uid));
      const conditions = [{ type: 'Available', status: replicas ? 'True' : 'False' }];
      const path = new Admin(management.server, metadata.namespace).path(Deployment, `${metadata.name}/status`);
      if (replicas !== shown) await call(management.server, 'PATCH', path, { status: { replicas, conditions } });
    }
  }
  const loop = (async () => {
    do await delay(300).then(sync);
    while (running.size > 0 || !isOver);
  })();
  onTestFinished(() => {
    isOver = true;
    return loop;
  });
}
