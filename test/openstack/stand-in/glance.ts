import { type Answer, type Call, noRoute, page } from './http.ts';
import type { Store } from './store.ts';

export function glance({ tables, settings }: Store, { method, path: [collection, id], url }: Call): Answer {
  if (method !== 'GET' || collection !== 'images') noRoute();
  if (id !== undefined) return { status: 200, body: tables.images.need(id) };
  const name = url.searchParams.get('name')?.replace(/^eq:/, '');
  const tags = url.searchParams.getAll('tag');
  const found = tables.images
    .all()
    .filter((image) => image.name === (name ?? image.name) && tags.every((tag) => image.tags.includes(tag)));
  return page('images', found, url, settings.pageSize);
}
