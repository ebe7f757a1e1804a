import { z } from 'zod';
import { Collection, shape } from './collection.ts';
import { dictionary, id, listOf, type Named, text } from './fields.ts';
import type { Caller } from './session.ts';

const volume = z.object({
  id,
  name: text,
  description: text,
  /** `creating`, `downloading`, `available`, `reserved`, `in-use`, `deleting`, `error` and more. */
  status: z.string(),
  /** In GiB. */
  size: z.number(),
  availability_zone: text,
  volume_type: text,
  metadata: dictionary,
  attachments: listOf(z.object({ server_id: text })),
});
export type Volume = z.infer<typeof volume>;

export interface NewVolume extends Named {
  readonly size: number;
  readonly imageRef?: string;
  readonly volume_type?: string;
  readonly availability_zone?: string;
  readonly metadata?: Readonly<Record<string, string>>;
}

const VOLUME = shape({
  to: 'Cinder',
  noun: 'volume',
  path: 'volumes',
  listPath: 'volumes/detail',
  key: 'volume',
  item: volume,
});

interface VolumeFilter {
  readonly name?: string;
  /** A JSON map of the entries that a volume must have. A cloud may refuse this filter as `invalid`, or ignore it. */
  readonly metadata?: string;
}

export function cinder(call: Caller) {
  return {
    /** Deleting a volume that is attached or busy is `invalid`. */
    volumes: new Collection<Volume, VolumeFilter, NewVolume, Named>(call, VOLUME),
  };
}

export type Cinder = ReturnType<typeof cinder>;
