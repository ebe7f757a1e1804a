import { expect, it } from 'vitest';
import { lastStates } from './proxied-watch.ts';

it.for([
  ['MODIFIED a 1, MODIFIED b 2, MODIFIED a 3', 'MODIFIED b 2, MODIFIED a 3'],
  ['ADDED a 1, MODIFIED a 2', 'ADDED a 2'],
  ['ADDED a 1, DELETED a 2', ''],
  ['MODIFIED a 1, DELETED a 2', 'DELETED a 2'],
  ['DELETED a 1, ADDED a 2', 'MODIFIED a 2'],
  ['ADDED a 1, BOOKMARK  1, BOOKMARK  2', 'ADDED a 1, BOOKMARK  1, BOOKMARK  2'],
])('a watch that skips turns "%s" into "%s"', ([events, expected]) => {
  const linesOf = (text) =>
    text
      .split(', ')
      .filter(Boolean)
      .map((event) => event.split(' '))
      .map(
        ([type, name, resourceVersion]) =>
          `${JSON.stringify({ type, object: { metadata: { name, resourceVersion } } })}\n`,
      );
  expect(lastStates(linesOf(events))).toEqual(linesOf(expected));
});
