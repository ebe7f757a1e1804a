// The data goes the way that it does on a host: through cloud-init's Jinja and its YAML reader, and then to kubeadm.

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { certificateFiles, cloudInit } from '../../../src/cluster-api/kubeadm/bootstrap/cloud-init.ts';
import { initFile, joinFile } from '../../../src/cluster-api/kubeadm/bootstrap/kubeadm-file.ts';
import { asset, lacks } from '../../support/assets.ts';
import { SAMPLE } from '../rules/stand-in-cryptography.ts';
import { criSocket, EXTERNAL_ETCD, localAPIEndpoint, RICH } from './specs.ts';
import { checkSchema, CLOUD_INIT, PYTHON, render, runOnFile } from './validators.ts';

function validate(text) {
  const old = text.includes('kubeadm.k8s.io/v1beta3') ? process.env.KUBEADM_1_30 : undefined;
  // Today's kubeadm still reads v1beta3, but refuses to install the versions that get it.
  const config = old ? text : text.replace('v1.30.0', 'v1.34.0');
  return runOnFile(old ?? asset('kubeadm'), ['config', 'validate', '--config'], config);
}

const CLUSTER = {
  name: 'demo',
  endpoint: '127.0.0.1:1',
  networking: { dnsDomain: 'k8s.local', podSubnet: '10.0.0.0/16,fd00::/56', serviceSubnet: '10.1.0.0/16,fd01::/112' },
};
const nodeRegistration = { criSocket };
const PLAIN = { initConfiguration: { nodeRegistration, localAPIEndpoint }, joinConfiguration: { nodeRegistration } };
const bootstrapToken = {
  token: 'abcdef.0123456789abcdef',
  apiServerEndpoint: CLUSTER.endpoint,
  caCertHashes: [`sha256:${'0'.repeat(64)}`],
};
const joining = (spec, more?) => ({
  ...spec,
  joinConfiguration: { ...spec.joinConfiguration, discovery: { bootstrapToken }, ...more },
});

function dataOf(role, spec, version) {
  if (role === 'worker') return cloudInit(spec, 'join', joinFile(joining(spec), version, false).text);
  const files = [
    ...certificateFiles(spec, { ca: SAMPLE, sa: SAMPLE, proxy: SAMPLE, etcd: SAMPLE }),
    ...(spec.files ?? []),
  ];
  if (role === 'first') return cloudInit({ ...spec, files }, 'init', initFile(spec, version, CLUSTER).text);
  return cloudInit(
    { ...spec, files },
    'join',
    joinFile(joining(spec, { controlPlane: { localAPIEndpoint } }), version, true).text,
  );
}
const kubeadmOf = ({ data }) => data.write_files.find(({ path }) => path.startsWith('/run/kubeadm/')).content;

describe.skipIf(lacks(asset('kubeadm'), PYTHON, CLOUD_INIT))('Bootstrap data', () => {
  it.each(['v1.34.0', 'v1.30.0'])('for %s has configs that kubeadm accepts', async (version) => {
    const external = { ...PLAIN, clusterConfiguration: { etcd: EXTERNAL_ETCD, future: 1 } };
    const cases = ['first', 'member', 'worker'].flatMap((role) =>
      [PLAIN, RICH].map((spec) => dataOf(role, spec, version)),
    );
    const configs = (await render([...cases, dataOf('first', external, version)])).map(kubeadmOf);
    for (const config of configs) expect(await validate(config)).toBe('ok\n');
    expect(configs[1]).toMatch(/host-1[^]*farm:\/\/007/);
    await expect(validate(`${configs[0]}future: 1\n`)).rejects.toThrow('unknown field');
  });

  it("passes cloud-init's schema check", async () => {
    const empty = { ...PLAIN, users: [], mounts: [], bootCommands: [], diskSetup: { partitions: [], filesystems: [] } };
    const all = await render([
      dataOf('first', RICH, 'v1.34.0'),
      dataOf('member', RICH, 'v1.30.0'),
      dataOf('worker', empty, 'v1.34.0'),
    ]);
    for (const { text } of all) expect(await checkSchema(text)).toContain('Valid cloud-config');
    await expect(checkSchema(all[0].text.replace('lock_passwd', 'lockPassword'))).rejects.toThrow('schema errors');
  });

  it('keeps text as it is, but for whole Jinja tags', async () => {
    const pieces = [
      '\n',
      '\n',
      ' ',
      '  ',
      '\t',
      '\r',
      '"',
      "'",
      '\\',
      ': ',
      ' #',
      '- ',
      '---',
      '|',
      '&a',
      '*a',
      '!',
      'a',
      '=',
      '<<',
    ]
      .concat(['yes', 'null', '0640', '1:30', '\0', '\x7F', '\x85', '\u2028', '\uFEFF', '\u00A0', 'é', '😀'])
      .concat(['${#list[@]}', '{{ .Id }}', '{%s']);
    const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));
    const same = [...pieces, ...fc.sample(text, { seed: 1, numRuns: 1500 })];
    const tags = {
      'echo {{ ds.meta_data.id }}': 'echo 007',
      '{{ ds.meta_data.id }}': '007',
      [`echo '{{ ds.meta_data["local-hostname"] }}' "x"`]: `echo 'host-1' "x"`,
      '  {{ ds.meta_data["id"] }}\nb\n': '  007\nb\n',
      'a\n{% if ds %}b{% endif %}\n': 'a\nb\n',
      'echo ${#a} {{ ds.meta_data.id }}': 'echo ${#a} 007',
      '{% raw %}{{ a }}{% endraw %}': '{{ a }}',
    };
    const [given, wanted] = [
      [...same, ...Object.keys(tags)],
      [...same, ...Object.values(tags)],
    ];
    const spec = { bootCommands: given, files: given.map((content) => ({ path: '/f', content })) };
    const [{ data }] = await render([cloudInit(spec, 'join', '')]);
    expect(data.bootcmd).toEqual(wanted);
    expect(data.write_files.slice(0, -2).map(({ content }) => content)).toEqual(wanted);
  });
});
