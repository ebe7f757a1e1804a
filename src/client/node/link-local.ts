import { lookup as systemLookup, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { isLinkLocal, LinkLocalError } from '../../model/link-local.ts';

/**
 * A resolver that refuses a name with any link-local address. The socket dials the addresses that were checked, so DNS
 * rebinding cannot get past it.
 */
export function refusingLinkLocal(lookup: LookupFunction = systemLookup): LookupFunction {
  return (host, options, done) =>
    lookup(host, options, (error, found: string | LookupAddress[], family) => {
      const addresses = typeof found === 'string' ? [found] : (found ?? []).map(({ address }) => address);
      done(error ?? (addresses.some(isLinkLocal) ? new LinkLocalError(host) : null), found, family);
    });
}

/**
 * Rejects if a host is link-local, for a host that a proxy will resolve. A name that we cannot resolve passes, since
 * often only the proxy can.
 */
export function refuseLinkLocal(host: string, lookup?: LookupFunction): Promise<void> {
  return new Promise((resolve, reject) =>
    refusingLinkLocal(lookup)(host, { all: true }, (error) =>
      error instanceof LinkLocalError ? reject(error) : resolve(),
    ),
  );
}
