import { badRequest } from './status.ts';

/** The parts of a path under `/api` or `/apis`. An absent part is the empty string. */
export interface Route {
  readonly group: string;
  readonly version: string;
  readonly namespace: string;
  readonly plural: string;
  readonly name: string;
  readonly subresource: string;
}

/** A request's path as unescaped segments, and its query. */
export function splitPath(path: string): { segments: string[]; query: URLSearchParams } {
  const [, pathname = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(path) ?? [];
  try {
    return { segments: pathname.split('/').filter(Boolean).map(decodeURIComponent), query: new URLSearchParams(query) };
  } catch {
    throw badRequest('the path has a malformed escape');
  }
}

/** The route of a path, or `undefined` if it is not that of an API. */
export function parseRoute([root, ...segments]: readonly string[]): Route | undefined {
  if (root !== 'api' && root !== 'apis') return undefined;
  const [group = '', version = '', ...rest] = root === 'api' ? ['', ...segments] : segments;
  const isOfNamespace = group === '' && (rest[2] === 'status' || rest[2] === 'finalize');
  const isInNamespace = rest[0] === 'namespaces' && rest.length > 2 && !isOfNamespace;
  const [plural = '', name = '', ...subresource] = isInNamespace ? rest.slice(2) : rest;
  return {
    group,
    version,
    namespace: (isInNamespace && rest[1]) || '',
    plural,
    name,
    subresource: subresource.join('/'),
  };
}
