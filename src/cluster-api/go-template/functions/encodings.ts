import { createHash } from 'node:crypto';
import { fail } from '../errors.ts';
import { fixed } from './signature.ts';

const digest = (algorithm: string) =>
  fixed(['string'], ([text], budget) => {
    budget.spend(20 + text.length / 32);
    return createHash(algorithm).update(text, 'latin1').digest('hex');
  });

/** Sprig gives the text of the error as its result, which would end up in a cluster. */
function fromBase64(text: string): string {
  const joined = text.replace(/[\r\n]+/g, '');
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) fail('the text is not base64');
  return Buffer.from(joined, 'base64').toString('latin1');
}

export const ENCODINGS = {
  b64enc: fixed(['string'], ([text]) => Buffer.from(text, 'latin1').toString('base64')),
  b64dec: fixed(['string'], ([text], budget) => {
    budget.spend(text.length / 16);
    return fromBase64(text);
  }),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  sha512sum: digest('sha512'),
};
