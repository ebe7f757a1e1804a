import { z } from 'zod';
import { Collection, type Query, shape } from './collection.ts';
import { id, text, texts } from './fields.ts';
import type { Caller } from './session.ts';

const image = z.object({ id, name: text, status: z.string(), tags: texts });
export type Image = z.infer<typeof image>;

export interface ImageFilter {
  readonly name?: string;
  /** It must have all of them. */
  readonly tags?: readonly string[];
}

const IMAGE = shape({ to: 'Glance', noun: 'image', path: 'images', key: 'image', item: image, bare: true });

class Images extends Collection<Image, ImageFilter, never, never> {
  /** Glance reads what comes before a colon as an operator, so the name gets one of ours. */
  protected override query({ name, tags }: ImageFilter): Query {
    return { name: name?.includes(':') ? `eq:${name}` : name, tag: tags };
  }
}

/** Images are the user's, so we only read them. */
export interface Glance {
  readonly images: Pick<Images, 'list' | 'get'>;
}

export function glance(call: Caller): Glance {
  return { images: new Images(call, IMAGE) };
}
