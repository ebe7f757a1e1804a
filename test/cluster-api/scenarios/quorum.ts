// The control plane's scenario, cut down to what bears on its invariants, since each write is paid for in every trial.

import { defineOperator } from 'evenkeel';
import { Machine, MachineHealthCheck } from 'evenkeel/cluster-api';
import { defineScenario } from 'evenkeel/testing';
import { change, expireTokens, options, stopLeader } from './control-plane.ts';

const CONTROLLERS = ['cluster', 'machine', 'kubeadmcontrolplane', 'kubeadmconfig'];

/** Also says what a health check would. */
function killLeader(world) {
  const { metadata, status } = world.get(Machine, stopLeader(world));
  const lastTransitionTime = new Date(world.now()).toISOString().replace(/\.\d+/, '');
  const marks = Object.entries({ HealthCheckSucceeded: 'UnhealthyNode', OwnerRemediated: 'WaitingForRemediation' }).map(
    ([type, reason]) => ({ type, status: 'False', reason, message: '', lastTransitionTime }),
  );
  const conditions = [...status.conditions, ...marks];
  world.patch(Machine, metadata.name, { status: { conditions } }, { subresource: 'status' });
}

/** It begins, grows to three, loses its leader, and then shrinks to one and rolls at once. */
export const quorum = {
  ...options,
  operator(environment) {
    const whole = options.operator(environment);
    return defineOperator({
      ...whole,
      controllers: whole.controllers.filter(({ name }) => CONTROLLERS.includes(name)),
    });
  },
  objects: options.objects
    .filter(({ kind }) => kind !== MachineHealthCheck.kind)
    .map((it) => (it.spec?.machineTemplate ? { ...it, spec: { ...it.spec, replicas: 3 } } : it)),
  steps: [killLeader, change({ replicas: 1, version: 'v1.34.0' }), expireTokens],
};

export default defineScenario(quorum);
