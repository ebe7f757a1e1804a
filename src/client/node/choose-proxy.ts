import { BlockList, isIP } from 'node:net';
import { UsageError } from '../../model/errors.ts';
import { parseProxyUrl } from '../kubeconfig/cluster.ts';
import { addressOf } from './address.ts';
import type { Environment } from './environment.ts';

/** The proxy that the environment gives for a server, by the rules of Go programs such as kubectl. */
export function proxyFromEnvironment(server: URL, env: Environment): URL | undefined {
  const upper = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const name = env[upper] ? upper : upper.toLowerCase();
  const text = env[name];
  if (!text) return undefined;
  const { host, port } = addressOf(server);
  const exceptions = ['127.0.0.0/8', '::1', ...(env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',')];
  if (host === 'localhost' || exceptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  const proxy = parseProxyUrl(text.includes('://') ? text : `http://${text}`);
  if (!proxy) throw new UsageError(`${name} is not valid; give an http://, https:// or socks5:// URL`);
  return proxy;
}

function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network !== undefined) return inNetwork(host, network, Number(bits));
  const [, bracketed, bare, onlyPort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  const name = bracketed ?? bare ?? entry;
  if (isIP(name)) return inNetwork(host, name, isIP(name) === 4 ? 32 : 128);
  if (name === '' || isIP(host)) return false;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}
