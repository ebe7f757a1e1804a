// All that a view shows is decided by the address after `#`, so that it can be shared.

import { useEffect, useState } from 'preact/hooks';
import { CORE_GROUP, type ObjectRef } from '../../manager/debug/reports.ts';
import { enterEntry } from './scroll.ts';

export type Params = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly view: string;
  readonly params: Params;
}

const REPLACED = 'routereplace';

export function queryOf(params: Params): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export function linkTo(view: string, params: Params = {}): string {
  return `#/${view}${queryOf(params)}`;
}

/** The parameters that name exactly this object. */
export function paramsOf({ group, kind, namespace, name, cluster }: ObjectRef): Params {
  return { group: group || CORE_GROUP, kind, namespace, name, cluster };
}

export function linkToObject(object: ObjectRef): string {
  return linkTo('object', paramsOf(object));
}

/** The object's name as the address gives it. */
export function titleIn({
  kind = '',
  namespace,
  name,
  cluster,
}: Partial<Record<'kind' | 'namespace' | 'name' | 'cluster', string>>): string {
  return `${kind.split('.')[0]} ${namespace ? `${namespace}/` : ''}${name ?? ''}${cluster ? ` in cluster ${cluster}` : ''}`;
}

function current(): Route {
  const [, view = '', query] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes some parameters without a new history entry, so that Back leaves the view. */
export function replaceParams(changes: Params): void {
  const { view, params } = current();
  history.replaceState(history.state, '', linkTo(view, { ...params, ...changes }));
  dispatchEvent(new Event(REPLACED));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (): void => setRoute(current());
    const enter = (): void => {
      enterEntry();
      follow();
    };
    addEventListener('hashchange', enter);
    addEventListener(REPLACED, follow);
    enter();
    return () => {
      removeEventListener('hashchange', enter);
      removeEventListener(REPLACED, follow);
    };
  }, []);
  return route;
}
