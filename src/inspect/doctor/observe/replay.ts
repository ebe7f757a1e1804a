import { hasCode } from '../../../client/api-error.ts';
import { pathOf, purposeOf, type Target } from '../../../client/target.ts';
import { WatchParser } from '../../../client/watch-parser.ts';
import { accepting, type WireObject, wireObject } from '../../../client/wire-object.ts';
import { member } from '../../../model/json.ts';
import { compareVersions } from '../../../model/object.ts';
import type { Rate } from './rate.ts';
import type { Reader } from './reader.ts';

const SECONDS = 5;
const MAX_BYTES = 8 * 2 ** 20;

/**
 * The latest writes that a Rate has counted, as whole objects and oldest first. The server replays them to a watch
 * from an earlier version. If it has forgotten that version, the next few writes serve as well.
 */
export async function replay(reader: Reader, target: Target, writes: Rate, limit: number): Promise<WireObject[]> {
  const past = await collect(reader, target, limit, writes.versionBefore(reader.now(), limit), writes.version);
  return past ?? (await collect(reader, target, limit, writes.version, '')) ?? [];
}

async function collect(
  reader: Reader,
  { name, ...collection }: Target,
  limit: number,
  from: string,
  until: string,
): Promise<WireObject[] | undefined> {
  const objects: WireObject[] = [];
  let [bytes, isDone, isRefused] = [0, false, false];
  const parser = new WatchParser((event, length) => {
    const type = member(event, 'type');
    isRefused ||= type === 'ERROR';
    if (isDone || (type !== 'ADDED' && type !== 'MODIFIED')) return;
    const object = wireObject(member(event, 'object'));
    objects.push(object);
    bytes += length;
    isDone =
      objects.length >= limit || bytes > MAX_BYTES || compareVersions(object.metadata.resourceVersion, until) >= 0;
  });
  const fieldSelector = name && `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`;
  const path = pathOf(collection, { watch: true, resourceVersion: from, timeoutSeconds: SECONDS, fieldSelector });
  const request = { method: 'GET', path, headers: accepting(false), purpose: purposeOf('watch', collection) } as const;
  try {
    await reader.http.exchange(request, async ({ body }) => {
      for await (const chunk of body) {
        parser.push(chunk);
        if (isDone) return;
      }
    });
  } catch (error) {
    if (!hasCode(error, 410)) throw error;
    isRefused = true;
  }
  return isRefused ? undefined : objects;
}
