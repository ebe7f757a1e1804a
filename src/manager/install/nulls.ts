import { isList, isRecord } from '../../model/json.ts';

/** Removes every field that is null, as `kubectl apply` does. A server-side apply would be refused for most of them. */
export function dropNulls(value: unknown): void {
  if (isList(value)) for (const item of value) dropNulls(item);
  if (!isRecord(value)) return;
  for (const [name, field] of Object.entries(value)) {
    if (field === null) delete value[name];
    else dropNulls(field);
  }
}
