import fc from 'fast-check';
import { expect, it } from 'vitest';
import { aggregate, summary } from './conditions.ts';

const status = fc.constantFrom('True', 'False', 'Unknown', undefined);
const condition = (value) => value && { status: value, reason: 'Theirs', message: '' };
const NEGATIVE = ['Deleting', 'Updating', 'RollingOut', 'ScalingUp', 'ScalingDown'];

it('One type over several objects is bad if any is, else Unknown if any is or is missing, else good', () => {
  const property = fc.property(fc.constantFrom('Ready', 'UpToDate', ...NEGATIVE), fc.array(status), (type, all) => {
    const [bad, good] = NEGATIVE.includes(type) ? ['True', 'False'] : ['False', 'True'];
    const expected = all.includes(bad) ? bad : all.every((each) => each === good) ? good : 'Unknown';
    const objects = all.map((each, index) => ({ title: `#${index}`, conditions: { [type]: condition(each) } }));
    const merged = aggregate(type, objects);
    const reason = { True: type, False: `Not${type}`, Unknown: `${type}Unknown` }[expected];
    expect(merged).toMatchObject({ status: expected, reason });
    expect(merged.message).toMatch(all.includes(bad) ? `#${all.indexOf(bad)}` : expected === good ? /^$/ : '#');
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('A summary takes each type and each gate by its polarity', () => {
  const polarity = fc.constantFrom('Positive', 'Negative', undefined);
  const property = fc.property(status, status, status, polarity, (healthy, deleting, gate, given) => {
    const conditions = { Healthy: condition(healthy), Deleting: condition(deleting), Gate: condition(gate) };
    const isBad = healthy === 'False' || deleting === 'True' || gate === (given === 'Negative' ? 'True' : 'False');
    const isSure = [healthy, deleting, gate].every((each) => each === 'True' || each === 'False');
    const gates = [{ conditionType: 'Gate', polarity: given }];
    expect(summary('Ready', conditions, ['Healthy', 'Deleting'], gates).status).toBe(
      isBad ? 'False' : isSure ? 'True' : 'Unknown',
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('A summary ignores a gate on itself, or on what follows from it', () => {
  expect(summary('Ready', {}, [], [{ conditionType: 'Ready' }, { conditionType: 'Available' }]).status).toBe('True');
});
