import { ApiError, apiError, hasCode } from '../../../client/api-error.ts';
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
 * from an earlier version. If it has forgotten that version, the next few writes serve as well. It throws if
 * those are refused too.
 */
export async function replay(reader: Reader, target: Target, writes: Rate, limit: number): Promise<WireObject[]> {
  try {
    return await collect(reader, target, limit, writes.versionBefore(reader.now(), limit), writes.version);
  } catch (error) {
    // A server that asks for a pause gets one, until the next round.
    if (!(error instanceof ApiError) || hasCode(error, 429)) throw error;
    return collect(reader, target, limit, writes.version, '');
  }
}

async function collect(
  reader: Reader,
  { name, ...collection }: Target,
  limit: number,
  from: string,
  until: string,
): Promise<WireObject[]> {
  const objects: WireObject[] = [];
  const purpose = purposeOf('watch', collection);
  let [bytes, isDone] = [0, false];
  const parser = new WatchParser((event, length) => {
    const [type, body] = [member(event, 'type'), member(event, 'object')];
    if (isDone) return;
    if (type === 'ERROR') throw apiError(reader.http.located(purpose), Number(member(body, 'code')) || 500, body);
    if (type !== 'ADDED' && type !== 'MODIFIED') return;
    const object = wireObject(body);
    objects.push(object);
    bytes += length;
    isDone =
      objects.length >= limit || bytes > MAX_BYTES || compareVersions(object.metadata.resourceVersion, until) >= 0;
  });
  const fieldSelector = name && `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`;
  const path = pathOf(collection, { watch: true, resourceVersion: from, timeoutSeconds: SECONDS, fieldSelector });
  await reader.http.exchange({ method: 'GET', path, headers: accepting(false), purpose }, async ({ body }) => {
    for await (const chunk of body) {
      parser.push(chunk);
      if (isDone) return;
    }
  });
  return objects;
}
