import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { asset } from './assets.ts';
import { issueCertificate } from './certificates.ts';
import { freePorts } from './control-plane.ts';
import { scratchFolder } from './scratch-folder.ts';

/** Real members of etcd on loopback, which ask for a client certificate, until the current test ends. */
export async function etcdMembers(count: number, program = asset('etcd')) {
  const authority = await issueCertificate('etcd');
  const { cert, key } = await issueCertificate('member', authority);
  const tls = { ca: authority.cert, cert, key };
  const path = scratchFolder(tls);
  const ports = await freePorts(count * 2);
  const members = ports.slice(0, count).map((port, index) => ({
    name: `m${index}`,
    port,
    url: `https://127.0.0.1:${port}`,
    peerUrl: `http://127.0.0.1:${ports[count + index]}`,
  }));

  /** Starts a member. Each but the first must have been added to those before it. */
  function launch(index: number, more = {}): void {
    const { name, url, peerUrl } = members[index];
    const flags = {
      name,
      'data-dir': path(name),
      'unsafe-no-fsync': true,
      'listen-client-urls': url,
      'advertise-client-urls': url,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': members.slice(0, index + 1).map((member) => `${member.name}=${member.peerUrl}`),
      'initial-cluster-state': index === 0 ? 'new' : 'existing',
      'client-cert-auth': true,
      'trusted-ca-file': path('ca'),
      'cert-file': path('cert'),
      'key-file': path('key'),
      ...more,
    };
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`);
    const child = spawn(program, args, { stdio: 'ignore' });
    const exited = once(child, 'exit');
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await exited;
    });
  }
  return { tls, members, launch };
}
