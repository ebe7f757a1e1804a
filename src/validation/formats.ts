import { isIP } from 'node:net';

const DATE_TIME = /^(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const HOST_LABEL = /^[\p{L}\p{S}\d](?:[-\p{L}\p{S}\d]{0,61}[\p{L}\p{S}\d])?$/u;
const DURATION_UNIT = /\d\s*(?:ns|us|µs|ms|[smhdw]|hr|wk|(?:nano|micro|milli|sec|min|hour|day|week)\w*)(?![a-z])/i;

function isDate(text: string): boolean {
  const [matched, year, month, day] = /^(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/.exec(text) ?? [];
  // A day that the month lacks runs over into the next.
  return (
    matched !== undefined &&
    (Number(day) <= 28 || new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCDate() === Number(day))
  );
}

/** Whether text is a time in RFC 3339. */
export function isDateTime(text: string): boolean {
  return isDate(DATE_TIME.exec(text)?.[1] ?? '');
}

/** Whether text is padded base 64. */
export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
}

/** Whether text is an address and a prefix length. */
export function isCidr(text: string): boolean {
  const [, address = '', length] = /^([^/%]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(length) <= (isIP(address) === 4 ? 32 : 128);
}

/** Whether text is an absolute URL or an absolute path. */
export function isUri(text: string): boolean {
  return text.startsWith('/') || URL.canParse(text);
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  const endsWell = labels.length === 1 || /^\p{L}{2,63}$/u.test(labels.at(-1) ?? '');
  return text.length <= 255 && endsWell && labels.every((label) => HOST_LABEL.test(label));
}

const matching = (pattern: RegExp) => (text: string) => pattern.test(text);
const uuid = (version: string, variant: string) =>
  matching(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'));

/** The string formats that are checked, by their names without dashes. */
export const FORMATS: ReadonlyMap<string, (text: string) => boolean> = new Map([
  ['bsonobjectid', matching(/^[\da-f]{24}$/i)],
  ['byte', (text) => text !== '' && isBase64(text)],
  ['cidr', isCidr],
  ['date', isDate],
  ['datetime', (text) => isDateTime(text.toUpperCase())],
  ['duration', (text) => text === '0' || DURATION_UNIT.test(text)],
  ['email', matching(/^(?:[^<>]*<[^\s@<>]+@[^\s@<>]+>|[^\s@<>]+@[^\s@<>]+)$/)],
  ['hexcolor', matching(/^#?(?:[\da-f]{3}){1,2}$/i)],
  ['hostname', isHostname],
  ['ipv4', (text) => isIP(text) !== 0 && text.includes('.')],
  ['ipv6', (text) => isIP(text) === 6],
  ['k8slongname', (text) => text.length <= 253 && text.split('.').every(matching(/^(?!-)[-a-z\d]+(?<!-)$/))],
  ['k8sshortname', matching(/^(?!-)[-a-z\d]{1,63}(?<!-)$/)],
  [
    'mac',
    matching(
      /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}(?:(?:[\da-f]{2}\1){2})?[\da-f]{2}|(?:[\da-f]{4}\.){2,3}[\da-f]{4})$/i,
    ),
  ],
  ['password', () => true],
  ['ssn', matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/)],
  ['uri', isUri],
  ['uuid', uuid('[\\da-f]', '[\\da-f]')],
  ['uuid3', uuid('3', '[\\da-f]')],
  ['uuid4', uuid('4', '[89ab]')],
  ['uuid5', uuid('5', '[89ab]')],
]);
