import { type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { compareVersionNames } from '../../model/version-priority.ts';
import { History } from './history.ts';

const nameOf = (version: unknown): string => textAt(version, 'name');

function storageOf(crd: JsonObject): string {
  return nameOf(listAt(crd.spec, 'versions').find((version) => member(version, 'storage') === true));
}

/**
 * The versions that the newest definition has dropped from an installed CRD, and that can go without a loss: they are
 * older than the storage version, no object is stored at them, and their conversion was the operator's. The
 * `unserved` ones stay, since the operator has them and only this process lacks them.
 */
export function retiredVersions(installed: JsonObject, wanted: JsonObject, unserved: readonly string[]): string[] {
  const storage = storageOf(wanted);
  const converts = member(member(installed.spec, 'conversion'), 'strategy') === 'Webhook';
  if (!converts || storage !== storageOf(installed) || new History(installed, wanted).isOlder) return [];
  const needed = [
    ...listAt(wanted.spec, 'versions').map(nameOf),
    ...unserved,
    ...listAt(installed.status, 'storedVersions'),
  ];
  return listAt(installed.spec, 'versions')
    .map(nameOf)
    .filter((name) => !needed.includes(name) && compareVersionNames(storage, name) < 0);
}

/** The merge patch that removes versions from a CRD, and with the last older one its conversion webhook. */
export function patchWithout(installed: JsonObject, names: readonly string[]): JsonObject {
  const versions = listAt(installed.spec, 'versions').filter((version) => !names.includes(nameOf(version)));
  return {
    metadata: { resourceVersion: member(installed.metadata, 'resourceVersion') },
    spec: { versions, ...(versions.length === 1 && { conversion: { strategy: 'None', webhook: null } }) },
  };
}
