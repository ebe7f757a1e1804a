import type { Row } from './http.ts';
import { PROJECT, type Store, TABLES } from './store.ts';

/** These are drawn by chance, or are no part of what a controller brings about. */
const LEFT_OUT = new Set([
  'id',
  'project_id',
  'mac_address',
  'ip_address',
  'fixed_ip_address',
  'floating_ip_address',
  'vip_address',
  'address',
  'user_data',
]);

/** The project's resources, with a name in place of each ID, so that the end states of two trials can be compared. */
export function stateOf({ tables }: Store): Record<string, Row[]> {
  const names = new Map<string, string>();
  for (const table of TABLES) for (const [id, row] of tables[table]) names.set(id, row.name || table);
  const plain = (value): unknown => {
    if (typeof value === 'string') return names.get(value) ?? value;
    if (Array.isArray(value)) return value.map(plain);
    if (typeof value !== 'object' || value === null) return value;
    const result = {};
    for (const key in value) if (!LEFT_OUT.has(key) && value[key] !== undefined) result[key] = plain(value[key]);
    return result;
  };
  return Object.fromEntries(TABLES.map((table) => [table, tables[table].where('project_id', PROJECT).map(plain)]));
}
