import etcd, { EtcdCluster } from 'evenkeel/etcd';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { replyFields, requestBody, requestFields, success } from '../support/grpc.ts';
import { expectManyFaultsToPass, expectSampleToPass } from '../support/sample-trials.ts';
import { options as one } from './scenario.ts';
import { options as three } from './scenario-three.ts';

describe('The etcd operator, in trials from all over the long check', () => {
  it('passes with a cluster of one', () => expectSampleToPass(one, 3));

  it('passes with a cluster of three', { tags: ['long'] }, () => expectSampleToPass(three, 3));

  it('passes with a cluster of three that meets faults all along the way', async () => {
    expect(await expectManyFaultsToPass(defineScenario(three), 1)).toBeGreaterThan(2);
  });
});

/** The operator, with each call of a sort put through `meddle`, which gets its body and the way to send one. */
const meddling = (call: string, meddle) => ({
  operator: (environment) =>
    etcd({
      ...environment,
      async fetch(url, init) {
        if (!url.pathname.endsWith(call)) return environment.fetch(url, init);
        const send = async (body) =>
          replyFields(url, await environment.fetch(url, { ...init, body: requestBody(url, body) }));
        return success(url, await meddle(requestFields(url, init.body), send, environment.outside));
      },
    }),
});

/** The phase is reset last, since the operator would set it again while a member still answers. */
const forget = [
  (world) => {
    for (const kind of [Pod, PersistentVolumeClaim])
      for (const { metadata } of world.list(kind)) world.delete(kind, metadata.name);
  },
  (world) => world.patch(EtcdCluster, 'demo', { status: { phase: 'Creating' } }, { subresource: 'status' }),
];

describe('Each invariant is found broken by an operator that breaks it', () => {
  const breaches = {
    'quorum is never lost by our own action': meddling('MemberAdd', (body, send) =>
      send({ ...body, isLearner: false }),
    ),
    'a cluster that has let clients in is never begun again': { steps: forget },
    'no member is added twice': meddling('MemberAdd', (body, send) => send(body).then(() => send(body))),
    'a voter keeps its Pod and its claim until it is out': {
      steps: [(world) => world.delete(Pod, world.list(Pod)[0].metadata.name)],
    },
    'the leader hands over before it goes': meddling('Status', async (body, send) => ({
      ...(await send(body)),
      leader: '1',
    })),
    'a quorum that holds is never reported lost': meddling('Status', async (body, send, outside) => ({
      ...(await send(body)),
      ...(outside.etcd.members.length > 1 ? { leader: undefined } : {}),
    })),
  };

  it.for(Object.keys(three.invariants))('%s', async (name) => {
    const scenario = defineScenario({ ...three, ...breaches[name], invariants: { [name]: three.invariants[name] } });
    const { findings } = await check(scenario, { runs: 1 });
    expect(findings).toMatchObject([{ finding: 'invariant', message: expect.stringContaining(name) }]);
  });
});
