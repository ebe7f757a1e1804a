import { resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { confined, under } from './confine.ts';

const ROOT = '/data/root';
const argsOf = (name, value, more = {}) =>
  confined('etcd', { extraArgs: [{ name, value }], ...more }, {}, ROOT).configuration.extraArgs;
const paths = fc
  .array(fc.constantFrom('/', '/', '..', '.', 'a', ',', ' '), { maxLength: 10 })
  .map((parts) => parts.join(''));
const INSIDE = /^\/data\/root(?:\/|$)/;

describe('Confinement', () => {
  it('keeps every path below the root', () => {
    fc.assert(
      fc.property(paths, (path) => {
        expect(resolve(under(ROOT, path))).toMatch(INSIDE);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('keeps the value of a flag there, whole or as a list, or refuses it', () => {
    const property = fc.property(paths, paths, (path, hostPath) => {
      let value;
      try {
        [{ value }] = argsOf('audit-log-path', path, { extraVolumes: [{ mountPath: '/a', hostPath }] });
      } catch (error) {
        expect(error.message).toMatch(/relative path|has a comma/);
        return;
      }
      for (const part of [value, ...value.split(',')]) expect(resolve(ROOT, part)).toMatch(INSIDE);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it.each([
    ['audit-log-path', '/var/log/audit', '/data/root/var/log/audit'],
    ['audit-log-path', '-', '-'],
    ['audit-policy-file', '/mounted/policy', '/data/root/host/policy'],
    ['audit-policy-file', '/mounted-not/policy', '/data/root/mounted-not/policy'],
    ['etcd-prefix', '/registry', '/registry'],
    ['feature-gates', 'A=true,B=false', 'A=true,B=false'],
  ])('turns --%s=%s into %s', (name, value, expected) => {
    expect(argsOf(name, value, { extraVolumes: [{ mountPath: '/mounted', hostPath: '/host' }] })).toEqual([
      { name, value: expected },
    ]);
  });

  it.each([
    'bind-address',
    'listen-peer-urls',
    'advertise-address',
    'secure-port',
    'data-dir',
    'wal-dir',
    'log-outputs',
    'etcd-servers',
    'kubeconfig',
    'initial-cluster',
    'discovery-srv',
    'flex-volume-plugin-dir',
  ])('leaves out --%s, and says so', (name) => {
    expect(
      confined('etcd', { extraArgs: [{ name, value: 'x' }], extraEnvs: [{}] }, { 'bind-address': 'ours' }, ROOT),
    ).toEqual({
      configuration: { extraArgs: [{ name: 'bind-address', value: 'ours' }] },
      skipped: ['the extraEnvs of etcd', `--${name} of etcd`],
    });
  });

  it.each(['config', 'config-file', 'audit-webhook-config-file', 'authorization-config'])('refuses --%s', (name) => {
    expect(() => argsOf(name, '/x')).toThrow('could run a program');
  });

  it.each(['data_dir', '-data-dir', 'data-dir=/x', ''])('refuses the spelling %j', (name) => {
    expect(() => argsOf(name, 'x')).toThrow('is not the name of a flag');
  });
});
