import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ignition } from '../../../src/cluster-api/kubeadm/bootstrap/ignition/ignition.ts';
import { kubeadmConfigProblems } from '../../../src/cluster-api/kubeadm/webhooks/kubeadm-config.ts';
import { ADDITIONAL, FLATCAR, SUM, withAdditional } from './ignition-specs.ts';
import { checkIgnition, lacksIgnition } from './validators.ts';

const KUBEADM = 'kind: JoinConfiguration\n';
const problemsOf = (spec) => kubeadmConfigProblems('spec', { format: 'ignition', ...spec });
const textOf = ({ contents }) => decodeURIComponent(contents.source.slice('data:,'.length));

function dataOf(spec) {
  expect(problemsOf(spec)).toEqual([]);
  const data = JSON.parse(ignition(spec, 'join', KUBEADM));
  const files = Object.fromEntries(data.storage.files.map((file) => [file.path, file]));
  return { ...data, files, units: data.systemd.units };
}

describe('Ignition data', () => {
  it('runs the commands and kubeadm once, from a unit', () => {
    const { ignition: head, files, units } = dataOf(FLATCAR);
    expect([head, files['/etc/kubeadm.sh'].mode, files['/etc/kubeadm.yml'].mode]).toEqual([
      { version: '2.3.0' },
      0o700,
      0o600,
    ]);
    expect(textOf(files['/etc/kubeadm.yml'])).toBe(`---\n${KUBEADM}`);
    expect(textOf(files['/etc/kubeadm.sh']).split('\n')).toEqual([
      '#!/bin/bash',
      'set -e',
      'echo "pre: 1" # note',
      'cat <<END',
      ' text',
      'END',
      '',
      'kubeadm join --config /etc/kubeadm.yml --v 5',
      'mkdir -p /run/cluster-api && echo success > /run/cluster-api/bootstrap-success.complete',
      'mv /etc/kubeadm.yml /tmp/',
      'echo post',
      '',
    ]);
    const contents = expect.stringMatching(
      /ConditionPathExists=\/etc\/kubeadm.yml\n[^]*ExecStart=\/etc\/kubeadm.sh\n\[Install]/,
    );
    expect(units[0]).toEqual({ name: 'kubeadm.service', enabled: true, contents });
  });

  it('has the files and the users', () => {
    const { files, passwd } = dataOf(FLATCAR);
    const group = { name: 'adm' };
    expect(files['/etc/motd']).toMatchObject({
      filesystem: 'root',
      user: { name: 'root' },
      group,
      mode: 0o600,
      append: true,
    });
    expect(files['/etc/blob']).toEqual({
      filesystem: 'root',
      path: '/etc/blob',
      group,
      mode: 0o644,
      contents: { source: 'data:,%FF%00%01' },
    });
    expect(passwd.users).toEqual([
      {
        name: 'ops',
        gecos: 'Ops: on call',
        groups: ['adm', 'wheel', 'docker'],
        homeDir: '/srv/ops',
        passwordHash: '$6$salt$hash',
        primaryGroup: 'ops',
        shell: '/bin/sh',
        sshAuthorizedKeys: ['ssh-ed25519 AAAA #ops'],
      },
      { name: 'guest' },
    ]);
    expect(textOf(files['/etc/sudoers.d/ops'])).toBe('ops ALL=(ALL) NOPASSWD:ALL\n');
    expect(textOf(files['/etc/ssh/sshd_config'])).toMatch(/\nMatch User ops\n +PasswordAuthentication yes\n$/);
  });

  it('has the disks, the mounts and the time servers', () => {
    const { storage, units, files } = dataOf(FLATCAR);
    expect(storage.disks).toEqual([{ device: '/dev/sdb', wipeTable: true, partitions: [{}] }, { device: '/dev/sdc' }]);
    expect(storage.filesystems).toEqual([
      { name: 'etcd', mount: { device: '/dev/sdb1', format: 'ext4', label: 'etcd', options: ['-F'] } },
    ]);
    expect(units.slice(1)).toEqual([
      { name: 'ntpd.service', enabled: true },
      {
        name: String.raw`var-lib-etcd\x2ddisk.mount`,
        enabled: true,
        contents: expect.stringContaining('What=/dev/sdb1\nWhere=/var/lib/etcd-disk/\nOptions=noatime,ro\n'),
      },
      {
        name: String.raw`100\x25.mount`,
        enabled: true,
        contents: expect.stringContaining('What=LABEL=other\nWhere=/100%%\n'),
      },
    ]);
    expect(textOf(files['/etc/ntp.conf'])).toMatch(/^server time.example.com\nrestrict default /);
  });

  it('has nothing that was not asked for', () => {
    const { files, units } = dataOf({
      users: [{ name: 'a', lockPassword: true }],
      ntp: { enabled: false, servers: ['a'] },
    });
    expect([Object.keys(files), units.length]).toEqual([['/etc/kubeadm.sh', '/etc/kubeadm.yml'], 1]);
  });

  it('keeps any text as it is', () => {
    const texts = fc.sample(fc.string({ unit: 'binary' }), { seed: 1, numRuns: 200 }).concat(FLATCAR.files[0].content);
    const { storage } = dataOf({ files: texts.map((content, index) => ({ path: `/${index}`, content })) });
    expect(storage.files.slice(0, texts.length).map(textOf)).toEqual(texts);
  });

  it('has the additional config after its own', () => {
    const {
      ignition: head,
      storage,
      units,
      passwd,
      networkd,
    } = dataOf({ users: [{ name: 'first' }], ...withAdditional(ADDITIONAL, true) });
    const [verification, owned] = [{ hash: `sha512-${SUM}` }, { filesystem: 'root', mode: 0o750, user: { id: 500 } }];
    expect(head).toEqual({
      version: '2.3.0',
      config: { append: [{ source: 'https://example.com/more.ign', verification }] },
      timeouts: { httpTotal: 0 },
      security: { tls: { certificateAuthorities: [{ source: 'data:,pem' }] } },
    });
    const typeGuid = '0657fd6d-a4ab-43c4-84e5-0933c84b4f4f';
    expect({ ...storage, files: storage.files.slice(2, -1) }).toEqual({
      disks: [{ device: '/dev/sdd', partitions: [{ label: 'a', number: 1, startMiB: 0, sizeMiB: 1536, typeGuid }] }],
      raid: [{ name: 'md', level: '1', devices: ['/dev/sde', '/dev/sdf'] }],
      filesystems: [{ name: 'oem', mount: { device: '/dev/sdd1', format: 'btrfs', wipeFilesystem: true } }],
      directories: [{ ...owned, path: '/opt/a' }],
      links: [{ filesystem: 'root', path: '/opt/link', target: '/opt/a' }],
      files: [
        {
          ...owned,
          path: '/opt/a/remote',
          contents: { source: 'https://example.com/a.gz', compression: 'gzip', verification },
        },
        { filesystem: 'oem', path: '/grub.cfg', mode: 0o644, contents: { source: 'data:,1.10' } },
        { filesystem: 'root', path: '/bytes', mode: 0o600, contents: { source: 'data:,%FF%00%01' } },
      ],
    });
    const last = storage.files.at(-1);
    expect([last.path, textOf(last)]).toEqual(['/etc/coreos/update.conf', 'GROUP=stable\nREBOOT_STRATEGY="off"\n']);
    expect(units.slice(1)).toEqual([
      {
        name: 'docker.service',
        enable: true,
        dropins: [{ name: '20-clct-docker.conf', contents: '[Service]\nEnvironment="DOCKER_OPTS=--debug"' }],
      },
      { name: 'update-engine.service', mask: true },
      { name: 'kubeadm.service', dropins: [{ name: '10-a.conf', contents: '[Service]\nNice=1' }] },
    ]);
    expect(passwd).toEqual({
      users: [{ name: 'first' }, { name: 'core', noCreateHome: true }],
      groups: [{ name: 'ops', gid: 900 }],
    });
    expect(networkd).toEqual({ units: [{ name: 'a.network', contents: '[Match]\nName=eth0' }] });
  });

  it.skipIf(lacksIgnition())("passes Ignition's validator", async () => {
    const texts = [{}, { ...FLATCAR, ...withAdditional(ADDITIONAL) }].map((spec) => ignition(spec, 'init', KUBEADM));
    const warnings = (await Promise.all(texts.map(checkIgnition))).map((said) => said.match(/^[A-Z].*/gm));
    // Ignition reads that key. Its validator overlooks it, in upstream's data too.
    expect(warnings).toEqual([null, ['Config has unrecognized key: tls']]);
    await expect(checkIgnition(texts[1].replace('"/etc/motd"', '"motd"'))).rejects.toThrow('path not absolute');
  });
});

describe('A spec in the format ignition', () => {
  const file = (more) => ({ files: [{ path: '/a', ...more }] });
  const disk = (more) => ({ diskSetup: { partitions: [{ device: '/a', layout: true, ...more }] } });
  const filesystem = (more) => ({ diskSetup: { filesystems: [{ device: '/a', filesystem: 'xfs', ...more }] } });

  it.each([
    ['bootCommands is not', { bootCommands: ['a'] }],
    ['users[0].inactive is not', { users: [{ name: 'a', inactive: true }] }],
    ['users[0].name', { users: [{ name: '../a' }] }],
    ['files[0].path', file({ path: 'a' })],
    ['files[0].permissions', file({ permissions: 'u+x' })],
    ['files[0].encoding: gzip+base64 is not', file({ encoding: 'gzip+base64' })],
    ['files[0].content must be base64', file({ encoding: 'base64', content: 'a b!c' })],
    ['clusterConfiguration.certificatesDir must be an absolute', { clusterConfiguration: { certificatesDir: 'pki' } }],
    [
      'joinConfiguration.discovery.file.kubeConfigPath must be',
      { joinConfiguration: { discovery: { file: { kubeConfigPath: 'a', kubeConfig: { user: {} } } } } },
    ],
    ['ntp.servers[0]', { ntp: { servers: ['a\nb'] } }],
    ['mounts[0] must be', { mounts: [['a']] }],
    ['mounts[0] may have no line break', { mounts: [['a', '/b', 'ro\nWhat=c']] }],
    ['diskSetup.partitions[0].device', disk({ device: 'a' })],
    ['diskSetup.partitions[0].tableType', disk({ tableType: 'mbr' })],
    ['diskSetup.partitions[0].diskLayout is not', disk({ layout: undefined, diskLayout: [{ percentage: 50 }] })],
    ['diskSetup.filesystems[0].filesystem: ntfs is not', filesystem({ filesystem: 'ntfs' })],
    ['diskSetup.filesystems[0].label may have at most 12', filesystem({ label: 'thirteen-long' })],
    ['diskSetup.filesystems[0].label is root', filesystem({ label: 'root' })],
    ['diskSetup.filesystems[0].partition is not', filesystem({ partition: 'auto' })],
    ['diskSetup.filesystems[0].replaceFS is not', filesystem({ replaceFS: 'ntfs' })],
  ])('is refused for %s', (problem, spec) => {
    expect(problemsOf(spec)).toEqual([expect.stringContaining(`spec.${problem}`)]);
  });

  const inFile = (more) => `storage: { files: [{ path: /a, ${more} }] }`;
  const inUnit = (more) => `systemd: { units: [{ name: a.service, ${more} }] }`;
  const inDisk = (partitions) => `storage: { disks: [{ device: /a, partitions: [${partitions}] }] }`;
  const inMount = (more) => `storage: { filesystems: [{ name: a, mount: { device: /a, format: xfs, ${more} } }] }`;
  const refusal = (problem) => [
    expect.stringContaining(`spec.ignition.containerLinuxConfig.additionalConfig: ${problem}`),
  ];

  it.each([
    ['its YAML cannot be read: Map keys must be unique at line 2, column 1', 'version: 0\nversion: 0'],
    ['its YAML cannot be read: it must be one document', 'passwd: {}\n---\nstorage: {}'],
    ['it must be a map', 'text'],
    ['etcd is not supported', 'etcd: { name: a }'],
    ['flannel is not supported', 'flannel: {}'],
    ['storage.files must be a list', 'storage: { files: {} }'],
    ['storage.files[0].path is required', 'storage: { files: [{}] }'],
    ['storage.files[0].mode must be at most', inFile('mode: 010000')],
    ['storage.files[0].mode must be a whole number', inFile('mode: rw')],
    ['storage.files[0].append must be true or false', inFile('append: maybe')],
    ['storage.files[0] may have append or overwrite', inFile('append: true, overwrite: true')],
    ['storage.files[0].user may have id or name', inFile('user: { id: 0, name: root }')],
    ['storage.files[0].contents.local is not supported', inFile('contents: { local: /etc/shadow }')],
    ['storage.files[0].contents may have inline or', inFile('contents: { inline: a, remote: { url: "s3://a" } }')],
    ['storage.files[0].contents.remote.url must be a URL', inFile('contents: { remote: { url: "ftp://a" } }')],
    [
      'ignition.config.replace.verification.hash.sum is required',
      'ignition: { config: { replace: { verification: { hash: { function: sha512 } } } } }',
    ],
    ['storage.disks[0].partitions[0].size must be a whole number of MiB', inDisk('{ size: 1KiB }')],
    ['storage.disks[0].partitions[0].start is too long', inDisk(`{ start: ${'0'.repeat(99)}B }`)],
    ['storage.disks[0].partitions may have each number', inDisk('{ number: 1 }, { number: 1 }')],
    ['storage.raid[0] can have no spares', 'storage: { raid: [{ level: stripe, spares: 1 }] }'],
    ['storage.filesystems[0] needs either', 'storage: { filesystems: [{ name: a }] }'],
    ['storage.filesystems[0].mount has a label', inMount('label: thirteen-long')],
    ['systemd.units[0].name must end with', 'systemd: { units: [{ name: a }] }'],
    ['systemd.units[0].contents line 2 must be a setting', inUnit(String.raw`contents: "[Unit]\nAfter"`)],
    ['passwd.users[0] has create', 'passwd: { users: [{ uid: 0, create: {} }] }'],
    ['locksmith needs both', 'locksmith: { window_length: 1h }'],
  ])('is refused when in its additional config %s', (problem, text) => {
    expect(problemsOf(withAdditional(text))).toEqual(refusal(problem));
  });

  it.each([
    ['storage.files[0].owner is not a known key', inFile('mode: 0, owner: a')],
    ['storage.files[0] needs a mode', inFile('')],
    ['storage.files[0].filesystem is not in', inFile('mode: 0, filesystem: oem')],
    ['storage.filesystems[0].name is root', 'storage: { filesystems: [{ name: root, path: /a }] }'],
    ['storage.filesystems[0].mount.create is deprecated', inMount('create: {}')],
    ['storage.disks[0].partitions[0].label would be cut', inDisk('{ label: "a:b" }')],
    ['systemd.units[0] is enabled, which has no effect', inUnit(String.raw`enabled: true, contents: "[Unit]\nA=b"`)],
    ['passwd.users[0].create is deprecated', 'passwd: { users: [{ create: { uid: 1 } }] }'],
    ['update needs a server', 'update: { group: mine }'],
  ])('is refused only with strict when %s', (problem, text) => {
    expect([false, true].map((strict) => problemsOf(withAdditional(text, strict)))).toEqual([[], refusal(problem)]);
  });
});
