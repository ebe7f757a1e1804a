import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { projectRoot } from '../support/assets.ts';
import { evenkeel } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const PASSWORD = 'Tr0ub4dor&3/x';

/** The module's own timer, which belongs to no run, fails with a Secret that a run has read and deleted. */
const operatorWith = (fail: string) => `
import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
let leaked;
const timer = setInterval(() => {
  if (!leaked) return;
  clearInterval(timer);
  setTimeout(() => process.exit(7), 200);
  const error = Object.assign(new Error('no login', { cause: new Error('at db?p=' + encodeURIComponent(leaked)) }), { leaked });
  ${fail};
}, 5);
let read;
async function reconcile(_, ctx) {
  const secret = await ctx.get(Secret, 'db');
  if (!secret) return void (leaked = read);
  read = atob(secret.data.password);
  await ctx.delete(Secret, 'db');
}
export default defineOperator({ name: 'op', controllers: [defineController({ name: 'op', for: ConfigMap, labels: { a: 'b' }, reconcile })] });
`;

const OBJECTS = `
{ apiVersion: v1, kind: Secret, metadata: { name: db }, data: { password: "${btoa(PASSWORD)}" } }
---
{ apiVersion: v1, kind: ConfigMap, metadata: { name: a, labels: { a: b } } }`;

describe('What nobody catches is printed without the value of a Secret', () => {
  it.each([
    ['an exception, which ends the process', 'throw error', 1],
    ['a rejection, which does not', 'void Promise.reject(error)', 7],
  ])('%s', async (_, fail, expected) => {
    const path = scratchFolder({ 'op.ts': operatorWith(fail), 'objects.yaml': OBJECTS });
    symlinkSync(join(projectRoot, 'node_modules'), path('node_modules'));
    const { status, stderr } = await evenkeel(['run', 'op.ts', '--embedded', '-f', 'objects.yaml'], { cwd: path() });
    expect(stderr).not.toContain('Tr0ub4dor');
    expect([status, stderr]).toEqual([expected, expect.stringContaining('no login: at db?p=[redacted]')]);
    expect(stderr).toContain('op.ts:');
  });
});
