export const SUM = 'ab'.repeat(64);

export const withAdditional = (additionalConfig, strict?) => ({
  format: 'ignition',
  ignition: { containerLinuxConfig: { additionalConfig, strict } },
});

/** Every field of a spec that the format takes. */
export const FLATCAR = {
  format: 'ignition',
  files: [
    { path: '/etc/motd', content: '  a: "b" %20 {{ c }}\r\n\n', owner: 'root:adm', permissions: '600', append: true },
    { path: '/etc/blob', content: '/wAB\n', encoding: 'base64', owner: ':adm' },
  ],
  users: [
    {
      name: 'ops',
      gecos: 'Ops: on call',
      groups: 'adm, wheel,docker',
      homeDir: '/srv/ops',
      lockPassword: false,
      passwd: '$6$salt$hash',
      primaryGroup: 'ops',
      shell: '/bin/sh',
      sshAuthorizedKeys: ['ssh-ed25519 AAAA #ops'],
      sudo: 'ALL=(ALL) NOPASSWD:ALL',
    },
    { name: 'guest' },
  ],
  diskSetup: {
    partitions: [
      { device: '/dev/sdb', layout: true, overwrite: true, tableType: 'gpt' },
      { device: '/dev/sdc', layout: false },
    ],
    filesystems: [{ device: '/dev/sdb1', filesystem: 'ext4', label: 'etcd', extraOpts: ['-F'] }],
  },
  mounts: [
    ['etcd', '/var/lib/etcd-disk/', 'noatime', 'ro'],
    ['other', '/100%'],
  ],
  ntp: { enabled: true, servers: ['time.example.com'] },
  preKubeadmCommands: ['echo "pre: 1" # note', 'cat <<END\n text\nEND'],
  postKubeadmCommands: ['echo post'],
  verbosity: 5,
};

/** Every section of a Container Linux Config that is supported. `strict` finds nothing in it. */
export const ADDITIONAL = `---
ignition:
  config:
    append:
      - source: https://example.com/more.ign
        verification: &verified
          hash: { function: sha512, sum: ${SUM} }
  timeouts: { http_total: 0 }
  security: { tls: { certificate_authorities: [{ source: 'data:,pem' }] } }
storage:
  disks:
    - device: /dev/sdd
      partitions:
        - { label: a, number: 1, start: 0, size: 1.5GiB, type_guid: swap_partition }
  raid:
    - { name: md, level: 1, devices: [/dev/sde, /dev/sdf] }
  filesystems:
    - name: oem
      mount: { device: /dev/sdd1, format: btrfs, wipe_filesystem: yes }
  directories:
    - &owned { path: /opt/a, mode: 0750, user: { id: 500 } }
  links:
    - { path: /opt/link, target: /opt/a, hard: }
  files:
    - <<: *owned
      path: /opt/a/remote
      contents:
        remote: { url: 'https://example.com/a.gz', compression: gzip, verification: *verified }
    - { path: /grub.cfg, filesystem: oem, mode: 420, contents: { inline: 1.10 } }
    - { path: /bytes, mode: 0o600, contents: { inline: !!binary /wAB } }
networkd:
  units:
    - { name: a.network, contents: "[Match]\\nName=eth0" }
passwd:
  users: [{ name: core, no_create_home: true }]
  groups: [{ name: ops, gid: 900 }]
update: { group: Stable }
locksmith: { reboot_strategy: off }
docker: { flags: [--debug] }
systemd:
  units:
    - { name: update-engine.service, mask: true }
    - name: kubeadm.service
      dropins:
        - name: 10-a.conf
          contents: |
            [Service]
            Nice=1`;
