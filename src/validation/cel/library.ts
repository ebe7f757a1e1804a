import { BlockList, isIP } from 'node:net';
import type { Environment } from '@marcbachmann/cel-js';
import { lazy, library } from '../libraries.ts';
import { isCidr, isUri } from '../formats.ts';
import type { Matcher } from '../patterns.ts';
import { parseQuantity, UNIT } from '../../model/quantity.ts';

/**
 * Calls of `matches` are rewritten to this function. The library's own uses JavaScript's syntax, and cannot be
 * overridden.
 */
export const MATCHES = 'matchesRe2';

/** Kubernetes has these functions and namespaces, and this server does not. */
export const MISSING: readonly string[] = [
  ...'format semver isSemver base64 math lists strings optional'.split(' '),
  ...'existsOne transformList transformMap transformMapEntry sortBy optMap optFlatMap first last'.split(' '),
  ...'isCanonical isGlobalUnicast isLinkLocalMulticast isLinkLocalUnicast masked getQuery ip'.split(' '),
];

type Ordered = bigint | number | string | Date;
type Functions = Readonly<Record<string, (...values: never[]) => unknown>>;

class Sets {}

class Amount {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    this.nanos = nanos;
  }
}

class Address {
  readonly text: string;
  readonly family: 'ipv4' | 'ipv6';

  constructor(text: string) {
    if (!isAddress(text)) throw new Error(`IP Address "${text}" parse error`);
    this.text = text;
    this.family = isIP(text) === 4 ? 'ipv4' : 'ipv6';
  }
}

class Subnet {
  readonly address: Address;
  readonly length: number;

  constructor(text: string) {
    if (!isCidr(text)) throw new Error(`network address parse error during conversion from string: "${text}"`);
    this.address = new Address(text.replace(/\/.*/, ''));
    this.length = Number(text.replace(/.*\//, ''));
  }

  has({ text, family }: Address): boolean {
    const list = new BlockList();
    list.addSubnet(this.address.text, this.length, this.address.family);
    return family === this.address.family && list.check(text, family);
  }

  covers(other: Subnet): boolean {
    return other.length >= this.length && this.has(other.address);
  }
}

class Link {
  readonly scheme: string;
  readonly host: string;
  readonly path: string;

  constructor(text: string) {
    if (!isUri(text)) throw new Error(`URL parse error during conversion from string: "${text}"`);
    // The URL class would drop a default port and add a slash, and Go does neither.
    const [, scheme = '', host = '', path = ''] =
      /^(?:([^:/]+):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)/.exec(text) ?? [];
    [this.scheme, this.host, this.path] = [scheme.toLowerCase(), host, path];
  }
}

function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !/%|^::ffff:/i.test(text);
}

function amount(text: string): Amount {
  const quantity = parseQuantity(text);
  if (!quantity) throw new Error(`"${text}" is not a quantity`);
  return new Amount(quantity.nanos);
}

function order(a: Ordered, b: Ordered): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function extreme(list: Ordered[], sign: number): Ordered {
  if (list.length === 0) throw new Error(`${sign < 0 ? 'min' : 'max'} called on empty list`);
  return list.reduce((best, item) => (order(item, best) === sign ? item : best));
}

function listFunctions(equal: (a: unknown, b: unknown) => boolean): Functions {
  const includes = (list: unknown[]) => (item: unknown) => list.some((other) => equal(item, other));
  return {
    'list.isSorted(): bool': (list: Ordered[]) => list.every((item, i) => order(list[i - 1] ?? item, item) <= 0),
    'list.sum(): dyn': (list: bigint[]) => (list.length === 0 ? 0n : list.reduce((sum, item) => sum + item)),
    'list.min(): dyn': (list: Ordered[]) => extreme(list, -1),
    'list.max(): dyn': (list: Ordered[]) => extreme(list, 1),
    'list.indexOf(dyn): int': (list: unknown[], item: unknown) => BigInt(list.findIndex((other) => equal(item, other))),
    'list.lastIndexOf(dyn): int': (list: unknown[], item: unknown) =>
      BigInt(list.findLastIndex((other) => equal(item, other))),
    'list.distinct(): list': (list: unknown[]) => list.filter((item, i) => !includes(list.slice(0, i))(item)),
    'list.flatten(): list': (list: unknown[]) => list.flat(),
    'list.reverse(): list': (list: unknown[]) => list.toReversed(),
    'list.slice(int, int): list': (list: unknown[], from: bigint, to: bigint) => list.slice(Number(from), Number(to)),
    'list.sort(): list': (list: Ordered[]) => list.toSorted(order),
    'Sets.contains(list, list): bool': (_: Sets, a: unknown[], b: unknown[]) => b.every(includes(a)),
    'Sets.intersects(list, list): bool': (_: Sets, a: unknown[], b: unknown[]) => b.some(includes(a)),
    'Sets.equivalent(list, list): bool': (_: Sets, a: unknown[], b: unknown[]) =>
      b.every(includes(a)) && a.every(includes(b)),
  };
}

function replace(text: string, from: string, to: string, limit = -1n): string {
  let left = Number(limit);
  return text.replaceAll(from, () => (left-- === 0 ? ((left = 0), from) : to));
}

function format(template: string, values: unknown[]): string {
  let next = 0;
  return template.replaceAll(/%(?:\.(\d+))?([%a-zA-Z])/g, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    const value = values[next++];
    if (verb === 'f') return Number(value).toFixed(Number(precision ?? 6));
    const isPlain =
      typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean' || typeof value === 'number';
    if (isPlain && (verb === 's' || verb === 'd')) return String(value);
    throw new Error(`this value cannot be formatted with %${verb} here`);
  });
}

const STRINGS: Functions = {
  'string.charAt(int): string': (text: string, index: bigint) => Array.from(text)[Number(index)] ?? '',
  'string.replace(string, string): string': replace,
  'string.replace(string, string, int): string': replace,
  'string.format(list): string': format,
};

function patternFunctions(matches: Matcher): Functions {
  const findAll = (text: string, pattern: string, limit = -1n) => matches.findAll(pattern, text, Number(limit));
  return {
    [`string.${MATCHES}(string): bool`]: (text: string, pattern: string) => matches(pattern, text),
    'string.find(string): string': (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
    'string.findAll(string): list<string>': findAll,
    'string.findAll(string, int): list<string>': findAll,
  };
}

const QUANTITIES: Functions = {
  'isQuantity(string): bool': (text: string) => parseQuantity(text) !== undefined,
  'quantity(string): Quantity': amount,
  'sign(Quantity): int': ({ nanos }: Amount) => BigInt(order(nanos, 0n)),
  'Quantity.isInteger(): bool': ({ nanos }: Amount) => nanos % UNIT === 0n,
  'Quantity.asInteger(): int': ({ nanos }: Amount) => {
    if (nanos % UNIT !== 0n) throw new Error('cannot convert value to integer');
    return nanos / UNIT;
  },
  'Quantity.asApproximateFloat(): double': ({ nanos }: Amount) => Number(nanos) / Number(UNIT),
  'Quantity.add(Quantity): Quantity': (a: Amount, b: Amount) => new Amount(a.nanos + b.nanos),
  'Quantity.add(int): Quantity': (a: Amount, b: bigint) => new Amount(a.nanos + b * UNIT),
  'Quantity.sub(Quantity): Quantity': (a: Amount, b: Amount) => new Amount(a.nanos - b.nanos),
  'Quantity.sub(int): Quantity': (a: Amount, b: bigint) => new Amount(a.nanos - b * UNIT),
  'Quantity.isGreaterThan(Quantity): bool': (a: Amount, b: Amount) => a.nanos > b.nanos,
  'Quantity.isLessThan(Quantity): bool': (a: Amount, b: Amount) => a.nanos < b.nanos,
  'Quantity.compareTo(Quantity): int': (a: Amount, b: Amount) => BigInt(order(a.nanos, b.nanos)),
};

const NETWORKS: Functions = {
  'isURL(string): bool': isUri,
  'url(string): URL': (text: string) => new Link(text),
  'URL.getScheme(): string': ({ scheme }: Link) => scheme,
  'URL.getHost(): string': ({ host }: Link) => host,
  'URL.getHostname(): string': ({ host }: Link) => host.replace(/:\d*$/, '').replaceAll(/[[\]]/g, ''),
  'URL.getPort(): string': ({ host }: Link) => /:(\d*)$/.exec(host)?.[1] ?? '',
  'URL.getEscapedPath(): string': ({ path }: Link) => encodeURI(decodeURI(path)),
  'isIP(string): bool': isAddress,
  'ip(string): IP': (text: string) => new Address(text),
  'string(IP): string': ({ text }: Address) => text,
  'IP.family(): int': ({ text }: Address) => BigInt(isIP(text)),
  'IP.isLoopback(): bool': (address: Address) =>
    new Subnet('127.0.0.0/8').has(address) || new Subnet('::1/128').has(address),
  'IP.isUnspecified(): bool': ({ text }: Address) => /^[0.:]+$/.test(text),
  'isCIDR(string): bool': isCidr,
  'cidr(string): CIDR': (text: string) => new Subnet(text),
  'CIDR.ip(): IP': ({ address }: Subnet) => address,
  'CIDR.prefixLength(): int': ({ length }: Subnet) => BigInt(length),
  'CIDR.containsIP(IP): bool': (subnet: Subnet, address: Address) => subnet.has(address),
  'CIDR.containsIP(string): bool': (subnet: Subnet, text: string) => subnet.has(new Address(text)),
  'CIDR.containsCIDR(CIDR): bool': (subnet: Subnet, other: Subnet) => subnet.covers(other),
  'CIDR.containsCIDR(string): bool': (subnet: Subnet, text: string) => subnet.covers(new Subnet(text)),
};

/** CEL with `self`, `oldSelf` and Kubernetes' common libraries. */
export function createEnvironment(matches: Matcher): Environment {
  const { Environment } = library('@marcbachmann/cel-js');
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerVariable('self', 'dyn')
    .registerVariable('oldSelf', 'dyn');
  for (const [name, type] of Object.entries({ Sets, Quantity: Amount, IP: Address, CIDR: Subnet, URL: Link }))
    environment.registerType(name, type);
  environment.registerConstant('sets', 'Sets', new Sets());
  environment.registerOperator('Quantity == Quantity', (a: Amount, b: Amount) => a.nanos === b.nanos);
  environment.registerOperator('IP == IP', (a: Address, b: Address) =>
    new Subnet(`${a.text}/${a.family === 'ipv4' ? 32 : 128}`).has(b),
  );
  const comparison = lazy(() => environment.parse('self == oldSelf'));
  const equal = (self: unknown, oldSelf: unknown): boolean =>
    typeof self === 'object' ? comparison()({ self, oldSelf }) === true : self === oldSelf;
  const functions: Functions = {
    ...listFunctions(equal),
    ...STRINGS,
    ...QUANTITIES,
    ...NETWORKS,
    ...patternFunctions(matches),
  };
  for (const [signature, handler] of Object.entries(functions)) {
    environment.registerFunction(signature, handler as (...values: unknown[]) => unknown);
  }
  return environment;
}
