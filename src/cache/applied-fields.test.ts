import { describe, expect, it } from 'vitest';
import { parseLeavingManagers } from '../client/managed-text.ts';
import { isApplied } from '../model/managed-fields.ts';
import { AppliedFieldsPool } from './applied-fields.ts';

function child(owner: string, time: string, { applied = owner, key = 'a', operation = 'Apply' } = {}) {
  const fieldsV1 = {
    'f:data': { [`f:${key}`]: {} },
    'f:metadata': { 'f:ownerReferences': { [`k:{"uid":"${applied}"}`]: {} } },
  };
  const managedFields = [{ manager: 'ours', operation, apiVersion: 'v1', time, fieldsV1 }];
  return { apiVersion: 'v1', metadata: { ownerReferences: [{ uid: owner }], managedFields }, data: { a: '1' } };
}

describe.for([
  ['text', (object) => parseLeavingManagers(JSON.stringify(object))],
  ['a page of a list', (object) => object],
])('The fields that were applied, from %s', ([, received]) => {
  const pool = new AppliedFieldsPool();
  const fieldsOf = (object) => pool.of(received(object), 'v1');

  it('are one copy for siblings, and another for another shape', () => {
    const first = fieldsOf(child('x', '1'));
    expect(first.has('ours')).toBe(true);
    expect(fieldsOf(child('y', '2'))).toBe(first);
    expect(fieldsOf(child('y', '2', { key: 'b' }))).not.toEqual(first);
    expect(fieldsOf(child('y', '2', { operation: 'Update' }))).toBeUndefined();
  });

  it("tell each sibling's owner from any other", () => {
    const skips = (object, uid) => {
      const manifest = { apiVersion: 'v1', metadata: { ownerReferences: [{ uid }] }, data: { a: '1' } };
      return isApplied(manifest, object, fieldsOf(object).get('ours'));
    };
    expect([skips(child('x', '1'), 'x'), skips(child('y', '1'), 'y')]).toEqual([true, true]);
    expect([skips(child('y', '1'), 'x'), skips(child('y', '1', { applied: 'x' }), 'y')]).toEqual([false, false]);
  });
});
