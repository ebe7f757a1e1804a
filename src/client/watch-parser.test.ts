import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { WatchParser } from './watch-parser.ts';

function parsing() {
  const events = [];
  return { events, parser: new WatchParser((event) => events.push(event)) };
}

const tricky = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', '\n', ' ', '[', 'é') });
const framed = fc.record({
  event: fc.record({ text: tricky, list: fc.array(fc.oneof(fc.integer(), fc.record({ text: tricky }))) }),
  indent: fc.constantFrom(0, 0, 0, 1, '\t'),
  after: fc.constantFrom('\n', '\n', '', ' ', '\r\n', '\n\n'),
});

describe('WatchParser', () => {
  it('has given every event whenever the text pauses between two, however the text is laid out and cut', () => {
    const property = fc.property(
      fc.array(framed),
      fc.infiniteStream(fc.integer({ min: 1, max: 200 })),
      (all, sizes) => {
        let text = '';
        const ends = all.map(({ event, indent, after }) => {
          text += JSON.stringify(event, null, indent) + after;
          return text.length - after.length;
        });
        const { events, parser } = parsing();
        for (let at = 0; at < text.length;) {
          parser.push(text.slice(at, (at += sizes.next().value)));
          const whole = ends.filter((end) => end <= at);
          if (text.slice(whole.at(-1) ?? 0, at).trim() === '') expect(events).toHaveLength(whole.length);
        }
        parser.end();
        expect(JSON.stringify(events)).toBe(JSON.stringify(all.map(({ event }) => event)));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('does not wait for the end of the next event, on a stream that has no lines', () => {
    const { events, parser } = parsing();
    parser.push('{"a":1}{"b":');
    expect(events).toEqual([{ a: 1 }]);
  });

  it('fails within two events of one that was cut short, wherever that was cut', () => {
    const event = JSON.stringify({ type: 'ADDED', object: { list: [{ a: 1 }, { b: 'x' }] } });
    for (let length = 1; length < event.length; length++) {
      const { events, parser } = parsing();
      expect(() => parser.push(`${event}\n${event.slice(0, length)}\n${event}\n${event}\n`)).toThrow('not JSON');
      expect(events).toHaveLength(1);
    }
  });

  it("fails on a proxy's page, on an end within an event, and on an event without end", () => {
    expect(() => parsing().parser.push('<html>')).toThrow('not JSON');
    const { parser } = parsing();
    parser.push('{\n "type": "');
    expect(() => parser.end()).toThrow('not JSON');
    expect(() => parser.push('x'.repeat(2 ** 24))).toThrow('over 16 MiB');
  });
});
