import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fetch } from 'evenkeel';
import type { EtcdTls } from '../../../etcd-client/index.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import { etcdUrls } from '../host/address.ts';
import type { Probe } from '../host/process-monitor.ts';
import type { Component } from '../names.ts';

/** An authority and a client's pair, among those that kubeadm has made. */
export function credentials({ pki }: Member, authority: string, client: string): EtcdTls {
  const read = (name: string): string => readFileSync(join(pki, name), 'utf8');
  return { ca: read(`${authority}.crt`), cert: read(`${client}.crt`), key: read(`${client}.key`) };
}

/** The readiness probe of each component. */
export function probesOf(member: Member, fetch: Fetch): Record<Component, Probe> {
  const { host, port } = member.apiServer;
  const tls = credentials(member, 'ca', 'apiserver-kubelet-client');
  const probe =
    (url: string): Probe =>
    async (signal) => {
      const reply = await fetch(url, { ...tls, signal });
      await reply.arrayBuffer();
      return reply.ok;
    };
  return {
    etcd: probe(`${etcdUrls(host).metrics}/health`),
    'kube-apiserver': probe(`https://${host}:${port}/readyz`),
    'kube-controller-manager': probe(`https://${host}:10257/healthz`),
    'kube-scheduler': probe(`https://${host}:10259/healthz`),
  };
}
