import { pemMaterial } from './material.ts';
import type { Cluster } from './profile.ts';
import type { Section } from './section.ts';

const TLS_FIELDS = [
  'certificate-authority',
  'certificate-authority-data',
  'insecure-skip-tls-verify',
  'tls-server-name',
];
const FIELDS = ['server', 'proxy-url', 'disable-compression', 'extensions', ...TLS_FIELDS];

/** Parses the URL of an HTTP, HTTPS or SOCKS5 proxy. Returns `undefined` for anything else. */
export function parseProxyUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.hostname && ['http:', 'https:', 'socks5:', 'socks5h:'].includes(url.protocol) ? url : undefined;
}

/** Reads the `cluster` of an entry of `clusters`. */
export function readCluster(section: Section, warn: (message: string) => void): Cluster {
  section.expect(FIELDS, warn);
  const server = readServer(section, warn);
  const proxyText = section.text('proxy-url');
  const proxy = proxyText === undefined ? undefined : parseProxyUrl(proxyText);
  if (proxyText !== undefined && !proxy) {
    throw section.error('proxy-url', 'proxy-url is not valid; give an http://, https:// or socks5:// URL');
  }
  if (server.protocol === 'http:') {
    const unused = TLS_FIELDS.find((key) => section.fields[key]);
    if (unused) warn(`${section.where(unused)}: TLS settings are ignored, since the server is not an https:// URL`);
    return { server, proxy };
  }
  const ca = pemMaterial(section, 'certificate-authority');
  const insecure = section.flag('insecure-skip-tls-verify');
  if (ca && insecure) {
    throw section.error(
      'insecure-skip-tls-verify',
      'insecure-skip-tls-verify and a certificate authority are both set; remove one',
    );
  }
  const pluginConfig = section
    .sections('extensions')
    .find(({ fields }) => fields.name === 'client.authentication.k8s.io/exec')?.fields.extension;
  return { server, proxy, ca, insecure, serverName: section.text('tls-server-name'), pluginConfig };
}

function readServer(section: Section, warn: (message: string) => void): URL {
  const text = section.text('server');
  if (text === undefined) throw section.error('server', 'the cluster has no server; add "server: https://HOST:PORT"');
  const whole = text.includes('://') ? text : `http://${text}`;
  if (!/^https?:\/\//i.test(whole) || !URL.canParse(whole)) {
    throw section.error('server', 'server is not valid; write it like "https://HOST:PORT"');
  }
  const url = new URL(whole);
  if (url.username || url.password || url.search || url.hash) {
    warn(`${section.where('server')}: a user, password, query or fragment in the server's URL is ignored`);
  }
  return new URL(url.origin + url.pathname);
}
