import { deepEqual, isList, isRecord, jsonCopy, member, setMember } from '../../model/json.ts';
import { toJson } from '../../model/json-text.ts';
import { checkDepth, MAX_BODY } from '../wire/body.ts';
import { badRequest, StatusError, tooLarge } from '../wire/status.ts';

const MAX_OPERATIONS = 10_000;

function rejected(): StatusError {
  return new StatusError(422, 'Invalid', 'the server rejected our request due to an error in our request', {});
}

/**
 * Applies a JSON patch (RFC 6902) to a copy. The libraries for this either refuse a key named `__proto__` or follow it
 * into the prototype, and here it is ordinary data.
 */
export function applyJsonPatch(target: unknown, patch: unknown): unknown {
  if (!isList(patch) || !patch.every(isRecord)) {
    throw badRequest('error decoding patch: json: a JSON patch is a list of operations');
  }
  if (patch.length > MAX_OPERATIONS) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${patch.length}`);
  }
  const holder = { root: jsonCopy(target) };
  let copied = 0;
  for (const { op, path, from, value = null } of patch) {
    if (op === 'add') locate(holder, path).add(value);
    else if (op === 'remove') locate(holder, path).remove();
    else if (op === 'replace') locate(holder, path).replace(value);
    else if (op === 'move') {
      const moved = locate(holder, from).remove();
      locate(holder, path).add(moved);
    } else if (op === 'copy') {
      const source = locate(holder, from).value;
      checkDepth(source);
      const text = source === undefined ? undefined : toJson(source);
      // Each copy can double the object.
      if (text === undefined || (copied += text.length) > MAX_BODY) throw rejected();
      locate(holder, path).add(jsonCopy(source));
    } else if (op !== 'test' || !deepEqual(locate(holder, path).value ?? null, value)) throw rejected();
  }
  checkDepth(holder.root);
  return holder.root;
}

interface Slot {
  readonly value: unknown;
  add(value: unknown): void;
  replace(value: unknown): void;
  remove(): unknown;
}

function locate(holder: object, pointer: unknown): Slot {
  if (typeof pointer !== 'string' || (pointer !== '' && !pointer.startsWith('/'))) throw rejected();
  const keys = `root${pointer}`.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  let slot = slotIn(holder, 'root');
  for (const key of keys.slice(1)) slot = slotIn(slot.value, key);
  return slot;
}

function slotIn(parent: unknown, key: string): Slot {
  if (isRecord(parent)) {
    const value = member(parent, key);
    const set = (next: unknown): void => setMember(parent, key, next);
    const remove = (): unknown => {
      if (value === undefined) throw rejected();
      delete parent[key];
      return value;
    };
    // Kubernetes lets `replace` set a member that is absent.
    return { value, add: set, replace: set, remove };
  }
  if (!Array.isArray(parent) || !/^(?:-|-?\d+)$/.test(key)) throw rejected();
  const list: unknown[] = parent;
  const splice = (removed: 0 | 1, ...added: unknown[]): unknown => {
    const last = list.length - removed;
    const index = key === '-' ? list.length : key.startsWith('-') ? last + 1 + Number(key) : Number(key);
    if (index < 0 || index > last) throw rejected();
    return list.splice(index, removed, ...added)[0];
  };
  return {
    value: key === '-' ? undefined : list.at(Number(key)),
    add: (value) => void splice(0, value),
    replace: (value) => void splice(1, value),
    remove: () => splice(1),
  };
}
