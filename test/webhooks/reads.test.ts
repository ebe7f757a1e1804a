import { defineWebhook } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { review } from '../../src/manager/webhooks/review.ts';
import { clientOf } from '../../src/manager/webhooks/webhook-reads.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { world } from '../support/world.ts';

describe.skipIf(lacksControlPlane())("A webhook's read that cannot be answered", () => {
  /** Starts a review, and gives a function for its verdict so far. */
  async function reviewing(w, options, before = () => {}) {
    const manager = await w.start([w.controller(() => {})], options);
    before();
    const webhook = defineWebhook({ for: ConfigMap, validate: (_, { get }) => get(Secret, 'a') });
    const input = { operation: 'CREATE', subresource: '', namespace: w.namespace, object: { metadata: {} } };
    let verdict;
    const deps = { clock: w.clock, client: clientOf(manager.cluster()) };
    void review(webhook, 'validate', input, deps).then((result) => (verdict = result));
    return () => verdict;
  }

  it('denies at once for a missing permission, and names it', async () => {
    const w = await world();
    const verdict = await reviewing(w, { user: w.restricted });
    await w.within(0, () => verdict() !== undefined);
    expect(verdict()).toMatchObject({ allowed: false, message: expect.stringMatching(/may not get secrets.*grant/) });
  });

  it('denies before the API server gives up if the server is silent, and says so', async () => {
    const w = await world();
    const verdict = await reviewing(w, {}, () => w.proxy.inject({ plural: 'secrets' }, ({ stall }) => stall()));
    await w.within(8000, () => verdict() !== undefined);
    expect(verdict().message).toBe(
      'it did not end within 8 s, since the API server has not answered its read of Secret',
    );
  });
});
