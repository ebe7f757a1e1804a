// Runs containers as processes of this machine. A Pod gets a loopback address in place of 0.0.0.0, folders in place
// of its mount paths, and an /etc in which only the other Pods' names resolve. All else in a command is left as it is.

import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { Secret } from 'evenkeel/kinds';
import type { Admin } from '../../support/admin.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';

const ENTER = 'mount --bind "$0" /etc && exec "$@"';

export class Host {
  /** By host name. */
  readonly addresses = new Map<string, string>();
  readonly #path = scratchFolder({
    'etc/hosts': '',
    'etc/nsswitch.conf': 'hosts: files\n',
    'bin/nslookup': '#!/bin/sh\ngrep -q " $1$" /etc/hosts\n',
  });
  readonly #network = `127.${randomInt(1, 255)}.${randomInt(255)}`;
  readonly #admin: Admin;
  readonly #programs: Record<string, string>;

  /** `programs` has the etcd of each image's tag. */
  constructor(admin: Admin, programs: Record<string, string>) {
    this.#admin = admin;
    this.#programs = programs;
  }

  addressOf({ metadata, spec }): string {
    const name = `${spec.hostname}.${spec.subdomain}.${metadata.namespace}.svc`;
    if (!this.addresses.has(name)) {
      this.addresses.set(name, `${this.#network}.${this.addresses.size + 1}`);
      appendFileSync(this.#path('etc/hosts'), `${this.addresses.get(name)} ${name}\n`);
    }
    return this.addresses.get(name);
  }

  hasImage({ image }): boolean {
    return image.split(':').at(-1) in this.#programs;
  }

  folderOf({ metadata }, { name, persistentVolumeClaim: claim }): string {
    return this.#path(claim ? `claims/${claim.claimName}` : `pods/${metadata.uid}/${name}`);
  }

  async mount(pod): Promise<void> {
    for (const volume of pod.spec.volumes) {
      const folder = this.folderOf(pod, volume);
      mkdirSync(folder, { recursive: true });
      const { data = {} } = volume.secret ? await this.#admin.get(Secret, volume.secret.secretName) : {};
      for (const [file, content] of Object.entries(data)) writeFileSync(`${folder}/${file}`, atob(content));
    }
  }

  /** `exited` gives the status and the end of the log. */
  run(pod, container) {
    const { image, command, env = [], volumeMounts = [] } = container;
    const localised = (word: string) =>
      volumeMounts.reduce(
        (text, { name, mountPath }) =>
          text.replace(
            `=${mountPath}/`,
            `=${this.folderOf(
              pod,
              pod.spec.volumes.find((it) => it.name === name),
            )}/`,
          ),
        word.replace('0.0.0.0', this.addressOf(pod)),
      );
    const valueOf = ({ value, valueFrom }) =>
      value ?? pod.metadata.annotations[/'(.+)'/.exec(valueFrom.fieldRef.fieldPath)[1]];
    const [program, ...args] = command.map(localised);
    const real = program === '/usr/local/bin/etcd' ? this.#programs[image.split(':').at(-1)] : program;
    const child = spawn(
      'unshare',
      ['--map-root-user', '--mount', 'sh', '-c', ENTER, this.#path('etc'), real, ...args],
      {
        env: {
          PATH: `${this.#path('bin')}:${process.env.PATH}`,
          ...Object.fromEntries(env.map((it) => [it.name, valueOf(it)])),
        },
        stdio: ['ignore', 'ignore', 'pipe'],
      },
    );
    let log = '';
    child.stderr.on('data', (bytes) => (log = (log + bytes).slice(-2048)));
    const exited = new Promise((resolve) =>
      child.on('close', (code) => resolve({ exitCode: code ?? 137, message: log })),
    );
    return { child, exited };
  }
}
