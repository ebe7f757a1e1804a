import { posix } from 'node:path';
import type { Value } from '../values.ts';
import { fixed } from './signature.ts';

const clean = (path: string): string => posix.normalize(path).replace(/(?<=[^])\/$/, '');
const lastPart = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const ofPath = (body: (path: string) => Value) =>
  fixed(['string'], ([path], budget) => {
    // Each `..` may copy the path.
    budget.spend(path.length / 4 + (path.length / 256) ** 2);
    return body(path);
  });

export const PATHS = {
  base: ofPath((path) => posix.basename(path) || (path ? '/' : '.')),
  dir: ofPath((path) => clean(path.slice(0, path.lastIndexOf('/') + 1))),
  clean: ofPath(clean),
  ext: ofPath((path) => (lastPart(path).includes('.') ? path.slice(path.lastIndexOf('.')) : '')),
  isAbs: ofPath((path) => path.startsWith('/')),
};
