import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { Manager } from '../../src/manager/manager.ts';
import { seeded } from '../support/seeded.ts';
import { Cell, converges, execute, programs } from './programs.ts';

/** The slowest loop to find makes a new child in every fourth run of 120 ms, while outside changes cause the others. */
const TO_FIND = 240_000;
/** After a finding, the pauses need this long to grow. */
const TO_SLOW_DOWN = 30_000;
const TO_MEASURE = 15_000;

/** How the cluster keeps changing: the time between two changes, and what they touch. */
const noises = fc.record({
  interval: fc.constantFrom(300, 1000, 3000),
  touches: fc.shuffledSubarray(['input', 'label', 'spec', 'members'], { minLength: 1 }),
});

/** Runs a program amid outside changes, and gives its runs and every finding that held at any time. */
async function observe(program, noise, seed) {
  const runs = [];
  const random = seeded(seed);
  const operator = ({ clock }) =>
    defineOperator({
      name: 'generated',
      controllers: [
        defineController({
          name: 'generated',
          for: Cell,
          async reconcile(cell, ctx) {
            const run = { name: cell.metadata.name, at: ctx.now() };
            runs.push(run);
            await new Promise((resolve) => clock.after(program.duration, resolve));
            await execute(program, cell, ctx, random);
            run.end = ctx.now();
          },
        }),
      ],
    });
  const cluster = await startTestCluster({ operator, seed });
  const names = Array.from({ length: program.keys }, (_, index) => `cell-${index}`);
  const findings = new Map();
  const paced = [];
  const asked = vi.spyOn(Manager.prototype, 'findings');
  const start = cluster.now();
  const pass = async (duration) => {
    for (const until = cluster.now() + duration; cluster.now() < until;) {
      // It rejects with each new finding.
      await cluster
        .advance(Math.min(Math.max(noise.interval, duration / 4), until - cluster.now()))
        .catch(({ problems }) => expect(problems).toBeDefined());
      for (const { finding, name, message } of cluster.findings()) findings.set(`${finding} ${name}`, message);
      for (const { due, name } of asked.mock.contexts.at(-1).keys())
        if (due.paused) paced.push(`${name} ${cluster.now() - start}`);
      asked.mockClear();
    }
  };
  try {
    await cluster.apply(ConfigMap, { metadata: { name: 'input' }, data: { input: '0', release: '0' } });
    for (const name of names) await cluster.apply(Cell, { metadata: { name }, spec: { size: program.size } });
    const changes = [];
    let length = converges(program) ? 30_000 : TO_FIND;
    for (let turn = 1; cluster.now() - start < length; turn++) {
      await pass(noise.interval);
      if (findings.size > 0 && length === TO_FIND) length = cluster.now() - start + TO_SLOW_DOWN + TO_MEASURE;
      changes.push(cluster.now());
      const touch = noise.touches[turn % noise.touches.length];
      const name = names[turn % names.length];
      if (touch === 'label') await cluster.patch(Cell, name, { metadata: { labels: { turn: `${turn}` } } });
      else if (touch === 'spec') await cluster.patch(Cell, name, { spec: { note: `edit ${turn}` } });
      else if (touch === 'input') await cluster.patch(ConfigMap, 'input', { data: { input: `${turn}` } });
      else {
        const [oldest, ...others] = await cluster.list(ConfigMap, { labels: { member: 'true' } });
        if (others.length > 1) await cluster.delete(ConfigMap, oldest.metadata.name);
        await cluster.apply(ConfigMap, { metadata: { name: `m${1000 + turn}`, labels: { member: 'true' } } });
      }
      const release = `${Math.floor((cluster.now() - start) / 12_000)}`;
      if (converges(program)) await cluster.patch(ConfigMap, 'input', { data: { release } });
    }
    const end = cluster.now();
    const held = cluster.findings().map(({ finding }) => finding);
    if (converges(program)) await pass(20_000);
    return {
      paced,
      runs,
      changes,
      end,
      held,
      findings: Object.fromEntries(findings),
      rest: cluster.now() - runs.at(-1).at,
    };
  } finally {
    asked.mockRestore();
    await cluster.stop();
  }
}

async function judge(program, noise, seed) {
  const { paced, runs, changes, end, held, findings, rest } = await observe(program, noise, seed);
  if (converges(program)) {
    expect(findings).toEqual({});
    // A long stream of changes is tested once, with a hold of 250 ms, to see whether it waits for the key.
    expect(paced.length).toBeLessThanOrEqual(noise.interval < 500 ? program.keys : 0);
    expect(rest).toBeGreaterThan(5000);
    return;
  }
  expect(held).toContain('spin');
  const isLate = (at) => at > end - TO_MEASURE;
  // Each outside change may run each key once, and once more to follow a new field or child. In a ring, its effect may
  // go round once, and each key that copies the input then runs to see its own write.
  const makesWork = program.children || noise.touches.includes('members');
  const forEachChange = program.keys > 1 ? 2 + Number(program.copies) : makesWork ? 2 : 1;
  const allowed = program.keys * (forEachChange * changes.filter(isLate).length + 4);
  expect(runs.filter(({ at }) => isLate(at)).length).toBeLessThanOrEqual(allowed);
}

const holds = (seed, numRuns) =>
  fc.assert(fc.asyncProperty(programs, noises, fc.nat(1000), judge), { seed, numRuns, endOnFailure: true });

describe('Generated reconcilers, amid outside changes', () => {
  const claim = 'are named and paced if they cannot converge, and neither if they can';
  it(`${claim}`, () => holds(1, 12));
  it(`${claim}, in 300 more cases`, { tags: ['long'], timeout: 1_200_000 }, () => holds(2, 300));
});
