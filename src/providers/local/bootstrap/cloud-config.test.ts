import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { readCloudConfig } from './cloud-config.ts';

const INSTANCE = { name: 'one', address: '127.16.0.1', providerID: 'local://default/one' };
const read = (data, header = '## template: jinja\n#cloud-config') =>
  readCloudConfig(`${header}\n${JSON.stringify(data)}`, INSTANCE);
const filesOf = (...parts) =>
  Object.fromEntries([...read(...parts).files].map(([path, content]) => [path, String(content)]));

describe('Bootstrap data', () => {
  it('gives its files decoded, appended to, and by paths that cannot climb', () => {
    const write_files = [
      { path: '/a', content: btoa('base'), encoding: 'base64' },
      { path: '/x/../../../a', content: ' and more', append: true },
      { path: 'b', content: 'first' },
      { path: '/b', content: gzipSync('second').toString('base64'), encoding: 'gzip+base64' },
      { path: '/empty' },
    ];
    expect(filesOf({ write_files })).toEqual({ '/a': 'base and more', '/b': 'second', '/empty': '' });
  });

  it('has the names of the host filled in, but only if it is a template', () => {
    const content = '{{ ds.meta_data.local_hostname }} {{v1.instance_id}} {{ local_ipv4 }} {{ v1.region }}';
    const data = { write_files: [{ path: '/a', content }] };
    expect(filesOf(data)['/a']).toBe('one one 127.16.0.1 {{ v1.region }}');
    expect(read(data).skipped).toEqual(['the template variable v1.region']);
    expect(filesOf(data, '#cloud-config')['/a']).toBe(content);
  });

  it('keeps a raw block as it is, and lists other Jinja', () => {
    const raw = { write_files: [{ path: '/a', content: '{% raw %}{{ hostname }}{% endraw %} {{ hostname }}' }] };
    expect([filesOf(raw)['/a'], read(raw).skipped]).toEqual(['{{ hostname }} one', []]);
    const loop = { write_files: [{ path: '/a', content: '{% if a %}b{% endif %}' }] };
    expect(read(loop).skipped).toEqual(['Jinja other than variables and raw blocks']);
  });

  it('lists what is not done, and quotes no command', () => {
    const runcmd = ['login secret', 'kubeadm init --config /run/kubeadm/kubeadm.yaml && echo success', ['ls', '/']];
    expect(read({ runcmd, bootcmd: ['secret'], users: [{}], ntp: null }).skipped).toEqual([
      '2 shell commands in runcmd',
      'bootcmd',
      'users',
    ]);
  });

  it.each([
    ['{"ignition":{}}', 'does not begin with #cloud-config'],
    ['#!/bin/sh\n#cloud-config', 'does not begin with #cloud-config'],
    ['#cloud-config\nsecret: [', 'is not valid YAML'],
    ['#cloud-config\n- secret', 'its top level is malformed'],
    ['#cloud-config\nwrite_files: [{ content: secret }]', 'write_files.0.path is malformed'],
    ['#cloud-config\nwrite_files: [{ path: /a, encoding: rot13 }]', 'write_files.0.encoding is malformed'],
    ['#cloud-config\nwrite_files: [{ path: /a, encoding: gzip, content: secret }]', 'the file /a is not gzip'],
  ])('is refused without being quoted: %j', (text, message) => {
    expect(() => readCloudConfig(text, INSTANCE)).toThrow(message);
    expect(() => readCloudConfig(text, INSTANCE)).not.toThrow('secret');
  });
});
