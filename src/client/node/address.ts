const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** The host and port of a URL as a socket takes them: an IPv6 address has no brackets. */
export function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port: url.port ? Number(url.port) : (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT),
  };
}
