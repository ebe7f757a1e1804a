import { describe, expect, it } from 'vitest';
import { withoutValues } from './redaction.ts';

describe("The server's messages lose their values", () => {
  it.each([
    ['a: Invalid value: "x: \\"y\\", z": too odd', 'a: Invalid value: too odd'],
    [
      '[a: Duplicate value: {"k":"]"}, b: Unsupported value: 7: supported values: "A"]',
      '[a: Duplicate value, b: Unsupported value: supported values: "A"]',
    ],
    ['a: Invalid value: core.Spec{A:"x", B:(*int)(nil)}: immutable', 'a: Invalid value: immutable'],
    ['a: Not found: "x"', 'a: Not found'],
    ['.a: expected string, got &value.valueUnstructured{Value:12345}', '.a: expected string'],
    ['spec: Forbidden: immutable\n- "old"\n+ "new"', 'spec: Forbidden: immutable'],
    ['a: Invalid value: "cut short', 'a: Invalid value'],
  ])('%s', (message, expected) => {
    expect(withoutValues(message)).toBe(expected);
  });
});
