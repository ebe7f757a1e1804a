import { Evidence } from '../../src/inspect/doctor/checks/evidence.ts';
import { Activity } from '../../src/inspect/doctor/observe/activity.ts';
import { Recorder } from '../../src/inspect/doctor/observe/record.ts';

/** Stands in for a server and its watches, so that a test of one check can set the time. */
export function observed() {
  const [activity, recorder, records, objects] = [new Activity(), new Recorder(), new Map(), new Map()];
  const state = { now: Date.UTC(2030, 0), requests: 0, writes: 0 };
  const reader = {
    now: () => state.now,
    get: async ({ uid }) => (state.requests++, objects.get(uid)),
    list: async (_, { onItem }) => (state.requests++, objects.forEach((object) => onItem(object))),
  };
  const inventory = { activity, isExamined: () => true, current: () => records, kind: (kind) => ({ kind }) };
  const evidence = new Evidence(reader, '');
  return {
    state,
    activity,
    /** Creates or replaces an object, and gives its record. */
    put: (kind: string, name: string, { metadata = {}, ...fields } = {}) => {
      const [creationTimestamp, resourceVersion] = [new Date(state.now).toISOString(), String(++state.writes)];
      const object = { metadata: { name, uid: name, creationTimestamp, resourceVersion, ...metadata }, ...fields };
      const record = recorder.record({ kind, apiVersion: 'v1', group: '', plural: `${kind.toLowerCase()}s` }, object);
      if (!records.has(name)) activity.created(record, object, state.now);
      records.set(name, record);
      objects.set(name, object);
      return record;
    },
    remove: (name: string) => activity.deleted(records.get(name), objects.get(name), state.now),
    round: () => {
      evidence.beginRound();
      return { now: state.now, loopSpan: 30_000, reader, inventory, evidence, limits: [] };
    },
  };
}
