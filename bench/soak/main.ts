// Cluster API on a real control plane, under continuous changes and mishaps. docs/comparison.md says what must hold.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { seeded } from '../../src/checker/seeded.ts';
import { startControlPlane } from '../../test/support/control-plane.ts';
import { currentEtcd } from '../current-etcd.ts';
import { round } from '../figures.ts';
import { Relay } from '../relay.ts';
import { audit } from './audit.ts';
import { flatnessOf } from './flatness.ts';
import { mishapsOf } from './mishaps.ts';
import { type Holdings, OperatorProcess } from './operator-process.ts';
import { Surplus } from './surplus.ts';
import { User } from './user.ts';

const [MINUTES, SEED] = [Number(process.env.MINUTES ?? 30), Number(process.env.SEED ?? 0)];
if (!(MINUTES >= 1) || !Number.isInteger(SEED)) throw new Error('MINUTES must be 1 or more, and SEED a whole number');

const NAMESPACES = ['killed', 'kept'];
const CLUSTERS_IN_EACH = 3;
const ROUNDS = Math.ceil(MINUTES / 5);
const BETWEEN = { changes: 2000, mishaps: 15_000, samples: 10_000 };
const WARM_UP = 15_000;
const PATIENCE = 180_000;

const began = Date.now();
const say = (text: string): void => console.log(`${new Date(Date.now() - began).toISOString().slice(11, 19)} ${text}`);

// An exit ends the control plane and the operators, and a signal alone would not.
process.on('SIGTERM', () => process.exit(1));

const folder = mkdtempSync(join(tmpdir(), 'evenkeel-soak-'));
const server = await startControlPlane({ etcd: currentEtcd() });
const operator = async (name: string, ...args: string[]): Promise<OperatorProcess> =>
  new OperatorProcess(name, args, await new Relay(server).listen(), folder);
const victim = await operator('core-killed', 'cluster-api', '--namespace=killed');
const survivors = [
  await operator('core-kept', 'cluster-api', '--namespace=kept', '--install-crds'),
  await operator('provider', 'memory-provider', '--install-crds'),
  await operator('collector', 'garbage-collector'),
];
const operators = [victim, ...survivors];
const user = new User(server, seeded(SEED, 'changes'));
const random = seeded(SEED, 'mishaps');
const mishaps = Object.entries(mishapsOf(server, operators, victim, user, random));
const surplus = new Surplus(server);
const samples = new Map(survivors.map((survivor) => [survivor, [] as Holdings[]]));
const counts: Record<string, number> = {};
let deck: typeof mishaps = [];

/** Each comes once, in a random order, before any comes again. */
async function nextMishap(): Promise<void> {
  if (deck.length === 0) deck = [...mishaps];
  for (const [what, happen] of deck.splice(Math.floor(random() * deck.length), 1)) {
    say(what);
    counts[what] = (counts[what] ?? 0) + 1;
    await happen();
  }
}

async function sample(): Promise<void> {
  for (const [survivor, taken] of samples) taken.push(await survivor.holdings());
}

async function repeat(end: number, pause: number, step: () => Promise<void>): Promise<void> {
  for (; Date.now() < end; await delay(Math.max(0, Math.min(pause, end - Date.now())))) await step();
}

async function until(what: string, problemsNow: () => Promise<string[]>): Promise<void> {
  const since = Date.now();
  for (let problems = await problemsNow(); problems.length > 0; problems = await delay(1000).then(problemsNow))
    if (Date.now() - since > PATIENCE) throw new Error(`gave up waiting until ${what}:\n${problems.join('\n')}`);
  say(`${what}, after ${round((Date.now() - since) / 1000)} s`);
}

function converge(): Promise<void> {
  const look = (namespace: string): Promise<string[]> =>
    audit(server, namespace, [...user.clusters]).catch((error: Error) => [error.message]);
  return until(`${user.clusters.size} clusters are as wanted`, async () =>
    (await Promise.all(NAMESPACES.map(look))).flat(),
  );
}

/** The watches and sockets that there were not before the first cluster. */
async function heldBeyond(unused: readonly Holdings[]): Promise<string[]> {
  const problems = survivors.map(async (survivor, index) => {
    const [now, then] = [await survivor.holdings(), unused[index]];
    const more = (['watches', 'sockets'] as const).filter((what) => now[what] > (then?.[what] ?? 0));
    return more.map((what) => `${survivor.name} has ${now[what]} ${what}, and began with ${then?.[what]}`);
  });
  return (await Promise.all(problems)).flat();
}

function verdict(): string[] {
  const flatness = [...samples].map(([{ name }, taken]) => ({ name, ...flatnessOf(taken) }));
  console.table({ ...user.counts, ...counts, 'Machines seen made': surplus.made });
  console.log('The medians of each third of the time');
  console.table(Object.fromEntries(flatness.map(({ name, medians }) => [name, medians])));
  console.table(Object.fromEntries(operators.map(({ name, logBytes }) => [name, { 'log KiB': logBytes >> 10 }])));
  return [
    ...surplus.problems,
    ...flatness.flatMap(({ name, growing }) => growing.map((what) => `${name}: ${what} grew`)),
    ...operators.flatMap(({ name, complaints }) => complaints.map((complaint) => `${name}: ${complaint}`)),
  ];
}

say(`Node ${process.version}, seed ${SEED}. The operators' logs are in ${folder}, which stays if the soak fails`);
try {
  for (const each of survivors) each.start();
  await user.ready();
  victim.start();
  surplus.start();
  await delay(WARM_UP);
  const unused = await Promise.all(survivors.map((survivor) => survivor.holdings()));
  for (let index = 0; index < CLUSTERS_IN_EACH; index++) for (const each of NAMESPACES) await user.create(each);
  await converge();
  for (let turn = 0; turn < ROUNDS; turn++) {
    const end = Date.now() + (MINUTES * 60_000) / ROUNDS;
    await Promise.all([
      repeat(end, BETWEEN.changes, () => user.changeSomething()),
      repeat(end, BETWEEN.mishaps, nextMishap),
      repeat(end, BETWEEN.samples, sample),
    ]);
    await converge();
  }
  for (const cluster of user.clusters) await user.remove(cluster);
  await converge();
  await until('all is let go', () => heldBeyond(unused));
  const problems = verdict();
  if (problems.length > 0) throw new Error(problems.join('\n'));
} finally {
  surplus.stop();
  for (const each of operators) {
    await each.kill();
    each.relay.close();
  }
  await server.stop();
}
rmSync(folder, { recursive: true });
say('The soak has passed');
