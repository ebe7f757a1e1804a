// Reconcilers for the property test of guarantee 5. Each is put together from what it computes, where it keeps the
// result, and how many keys pass that round. Whether it converges follows from the parts alone.

import { defineResource } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import fc from 'fast-check';
import { z } from 'zod';

export const Cell = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Cell',
  spec: z.looseObject({}),
  status: z.looseObject({}),
});

const text = (value) => JSON.stringify(value);
const parsed = (value) => (value === undefined ? undefined : JSON.parse(value));
const cell = (ctx, name) => ctx.need(Cell, name);

/** Where a key keeps its value. Those that are `typed` keep numbers, phases and lists as such. */
const PLACES = {
  status: {
    typed: true,
    read: async (ctx, name) => (await cell(ctx, name)).status?.value,
    write: (ctx, _name, value) => ctx.report({ value }),
  },
  spec: {
    typed: true,
    read: async (ctx, name) => (await cell(ctx, name)).spec.value,
    write: (ctx, name, value) => ctx.patch(Cell, name, { spec: { value } }),
  },
  annotation: {
    read: async (ctx, name) => parsed((await cell(ctx, name)).metadata.annotations?.value),
    write: (ctx, name, value) => ctx.patch(Cell, name, { metadata: { annotations: { value: text(value) } } }),
  },
  condition: {
    read: async (ctx, name) => parsed((await cell(ctx, name)).status?.conditions?.[0].message),
    write: (ctx, _name, value) => ctx.condition({ type: 'Ready', status: true, reason: 'Up', message: text(value) }),
  },
  configMap: {
    read: async (ctx, name) => parsed((await ctx.get(ConfigMap, name))?.data.value),
    write: (ctx, name, value) => ctx.apply(ConfigMap, { metadata: { name }, data: { value: text(value) } }),
  },
  secret: {
    read: async (ctx, name) => parsed(await ctx.get(Secret, name).then((secret) => secret && atob(secret.data.value))),
    write: (ctx, name, value) => ctx.apply(Secret, { metadata: { name }, data: { value: btoa(text(value)) } }),
  },
};

const PHASES = ['Pending', 'Creating', 'Starting', 'Joining', 'Syncing', 'Checking', 'Promoting', 'Running'];
const STEPS = ['CREATE_', 'wait-'].flatMap((verb) =>
  ['vpc', 'subnet', 'role', 'key', 'db', 'user', 'dns'].map((noun) => verb + (verb < 'a' ? noun.toUpperCase() : noun)),
);
const phaseAfter = (phase, count) => PHASES[Math.min(PHASES.indexOf(phase) + 1, count - 1)];

/**
 * What a key computes, from the value of the key before it in the ring. `own` is its own value, and `isFirst` is true
 * for one key of the ring. A value that takes many steps needs a place that is `typed`.
 */
const VALUES = {
  constant: { converges: true, next: () => 'same' },
  input: { converges: true, next: ({ input, isFirst, before }) => (isFirst ? input : (before ?? '')) },
  largest: { converges: true, next: ({ input, before, own }) => Math.max(Number(input), before ?? 0, own ?? 0) },
  countUp: { converges: true, typed: true, next: ({ before, size }) => Math.min((before ?? 0) + 1, size) },
  countDown: { converges: true, typed: true, next: ({ own, size }) => Math.max((own ?? size) - 1, 0) },
  phases: { converges: true, next: ({ own, size }) => phaseAfter(own, 2 + (size % 7)) },
  phasesForEachInput: {
    converges: true,
    next: ({ own, input }) => ({ input, phase: own?.input === input ? phaseAfter(own.phase, 4) : PHASES[0] }),
  },
  checklist: {
    converges: true,
    typed: true,
    next: ({ own = {}, size }) => ({ ...own, [`item${Math.min(Object.keys(own).length, size)}`]: 'done' }),
  },
  pages: { converges: true, typed: true, next: ({ own = 0, size }) => Math.min(own + 100, size * 100) },
  drainByFive: { converges: true, typed: true, next: ({ own, size }) => Math.max((own ?? size * 5) - 5, 0) },
  namedSteps: {
    converges: true,
    typed: true,
    next: ({ own }) => STEPS[Math.min(STEPS.indexOf(own) + 1, STEPS.length - 1)],
  },
  members: { converges: true, next: ({ members }) => members },
  membersAndTime: { next: ({ members, now }) => ({ members, now }) },
  time: { next: ({ now }) => new Date(now).toISOString() },
  random: { next: ({ random }) => random().toString(36) },
  counter: { next: ({ before }) => (before ?? 0) + 1 },
  toggle: { next: ({ before, isFirst }) => (isFirst ? !before : (before ?? false)) },
  phasesInACircle: {
    next: ({ before, isFirst }) => (isFirst ? PHASES[(PHASES.indexOf(before) + 1) % 5] : (before ?? PHASES[0])),
  },
  history: { next: ({ own = [], now }) => [...own, now].slice(-20) },
  newField: { next: ({ own = {}, random }) => ({ ...own, [random().toString(36).slice(2)]: 1 }) },
  inputAndTime: { next: ({ input, now }) => ({ input, now }) },
};

const children = (ctx) => ctx.list(ConfigMap, { owned: true });
const make = (ctx, name, data) => ctx.create(ConfigMap, { metadata: { generateName: `${name}-` }, data });
const remove = (ctx, child) => ctx.delete(ConfigMap, child.metadata.name);

/** What a key does with its children, one in each run. */
const CHILDREN = {
  build: {
    converges: true,
    async work({ ctx, name, size }) {
      const { length } = await children(ctx);
      if (length < size) await make(ctx, name);
      ctx.report({ children: length });
    },
  },
  buildAndDrain: {
    converges: true,
    async work({ ctx, name, size, status }) {
      const all = await children(ctx);
      const isBuilt = status?.isBuilt || all.length === size;
      if (!isBuilt) await make(ctx, name);
      else if (all[0]) await remove(ctx, all[0]);
      ctx.report({ children: all.length, isBuilt });
    },
  },
  roll: {
    converges: true,
    async work({ ctx, name, size, release }) {
      const all = await children(ctx);
      const old = all.filter(({ data }) => data.release !== release);
      if (all.length < size + Math.min(old.length, 1)) await make(ctx, name, { release });
      else if (old[0]) await remove(ctx, old[0]);
      ctx.report({ children: all.length, updated: all.length - old.length });
    },
  },
  rollInPlace: {
    converges: true,
    async work({ ctx, name, size, release }) {
      const all = await children(ctx);
      const old = all.find(({ data }) => data.release !== release);
      if (all.length < size) await make(ctx, name, { release });
      else if (old) await ctx.patch(ConfigMap, old.metadata.name, { data: { release } });
    },
  },
  replaceForEachInput: {
    converges: true,
    async work({ ctx, name, input }) {
      const [child] = await children(ctx);
      if (!child) await make(ctx, name, { input });
      else if (child.data.input !== input) await remove(ctx, child);
    },
  },
  ignore: { work: async ({ ctx, name }) => ctx.report({ child: (await make(ctx, name)).metadata.name }) },
  neverEnough: {
    async work({ ctx, name }) {
      const { length } = await children(ctx);
      await make(ctx, name);
      ctx.report({ children: length });
    },
  },
  remake: {
    async work({ ctx, name }) {
      const [child] = await children(ctx);
      await (child ? remove(ctx, child) : make(ctx, name));
    },
  },
  replaceInEachRun: {
    async work({ ctx, name }) {
      const old = await children(ctx);
      await make(ctx, name);
      for (const child of old) await remove(ctx, child);
    },
  },
  rollForEver: {
    async work({ ctx, name, size }) {
      const all = (await children(ctx)).toSorted((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
      await (all.length <= size ? make(ctx, name) : remove(ctx, all[0]));
    },
  },
};

const common = {
  /** How long a run takes, beside its requests. */
  duration: fc.constantFrom(1, 20, 120),
  size: fc.integer({ min: 2, max: 30 }),
  /** Whether it also copies the input to its status, so that each outside change has an effect. */
  copies: fc.boolean(),
};
const namesIn = (table) => fc.constantFrom(...Object.keys(table));

export const programs = fc.oneof(
  {
    weight: 2,
    arbitrary: fc
      .record({ ...common, value: namesIn(VALUES), place: namesIn(PLACES), keys: fc.constantFrom(1, 1, 2, 3, 7) })
      .filter(({ value, place }) => !VALUES[value].typed || PLACES[place].typed),
  },
  { weight: 1, arbitrary: fc.record({ ...common, children: namesIn(CHILDREN), keys: fc.constantFrom(1, 2) }) },
);

export const converges = (program) => (VALUES[program.value] ?? CHILDREN[program.children]).converges === true;

/** Does one run of a program, for the key `PROGRAM-INDEX`. */
export async function execute(program, { metadata: { name }, spec, status }, ctx, random) {
  const { input, release } = (await ctx.need(ConfigMap, 'input')).data;
  if (program.copies) ctx.report({ input });
  if (program.children) return CHILDREN[program.children].work({ ctx, name, size: spec.size, status, input, release });
  const { read, write } = PLACES[program.place];
  const [prefix, index] = name.split('-');
  const before = await read(ctx, `${prefix}-${(Number(index) + program.keys - 1) % program.keys}`);
  const given = { before, own: await read(ctx, name), isFirst: index === '0', size: spec.size, input };
  const all = program.value.startsWith('members') ? await ctx.list(ConfigMap, { labels: { member: 'true' } }) : [];
  const members = all.map(({ metadata }) => ({ name: metadata.name }));
  await write(ctx, name, VALUES[program.value].next({ ...given, members, now: ctx.now(), random }));
}
