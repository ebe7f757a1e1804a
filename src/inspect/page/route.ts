// All that a view shows is decided by the address after `#`, so that it can be shared.

import { useEffect, useState } from 'preact/hooks';
import type { ObjectRef } from '../../manager/debug/reports.ts';

export type Params = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly view: string;
  readonly params: Params;
}

export function queryOf(params: Params): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export function linkTo(view: string, params: Params = {}): string {
  return `#/${view}${queryOf(params)}`;
}

export function linkToObject({ group, kind, namespace, name, cluster }: ObjectRef): string {
  return linkTo('object', { kind: group ? `${kind}.${group}` : kind, namespace, name, cluster });
}

function current(): Route {
  const [, view = '', query] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (): void => setRoute(current());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
