import { compareVersionNames } from '../../model/version-priority.ts';
import { deepEqual, isRecord, jsonCopy, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { type OnKept, widenSchema } from './widen-schema.ts';
import { union } from './widen-values.ts';

/** What to apply in place of a wanted CRD. */
export interface Widened {
  readonly crd: JsonObject;
  /** What the wanted one would have removed or changed. */
  readonly kept: readonly string[];
  /** Where the wanted one validates more strictly. */
  readonly unenforced: readonly string[];
  /** The wanted versions that cannot be added. */
  readonly omitted: readonly string[];
}

const nameOf = (version: unknown): string => textAt(version, 'name');

function recordAt(value: unknown, key: string): JsonObject {
  const found = member(value, key);
  return isRecord(found) ? found : {};
}

function versionsOf(crd: unknown): JsonObject[] {
  return listAt(member(crd, 'spec'), 'versions').filter(isRecord);
}

/** Joins a wanted CRD with the installed one, so that no stored field is pruned and no write that was valid is refused. */
export function widenCrd(installed: JsonObject, wanted: JsonObject): Widened {
  const kept: string[] = [];
  const unenforced: string[] = [];
  const [before, after] = [versionsOf(installed), versionsOf(wanted)];
  const [stored, wantedStored] = [before, after].map((versions) => versions.find(({ storage }) => storage === true));
  // Leave a CRD without a storage version to the server, whose error is clearer.
  if (!stored || !wantedStored) return { crd: wanted, kept, unenforced, omitted: [] };
  const find = (versions: JsonObject[], version: unknown): JsonObject | undefined =>
    versions.find((other) => nameOf(other) === nameOf(version));
  // A release that does not know the storage version cannot convert to it, so a version of its own would lose fields.
  const knowsStorage = find(after, stored) !== undefined;
  const added = after.filter((version) => !find(before, version));
  const [conversion, wantedConversion] = [installed, wanted].map((crd) => member(crd.spec, 'conversion'));
  const [converts, wantsToConvert] = [conversion, wantedConversion].map(
    (each) => member(each, 'strategy') === 'Webhook',
  );
  const dropsWebhook = converts && !wantsToConvert && before.length > 1;
  const movesStorage =
    knowsStorage &&
    !dropsWebhook &&
    (added.includes(wantedStored) || compareVersionNames(nameOf(wantedStored), nameOf(stored)) < 0);
  const storage = nameOf(movesStorage ? wantedStored : stored);
  if (storage !== nameOf(wantedStored)) kept.push(`the storage version ${storage}`);

  const missing = before.filter((version) => !find(after, version));
  kept.push(...missing.map((version) => `the version ${nameOf(version)}`));
  const isBehind = missing.length > 0 && !(knowsStorage && added.length > 0);
  const keepsConversion = isBehind || dropsWebhook;
  if (converts && keepsConversion) kept.push('the conversion webhook');

  const versions = after.flatMap((version): JsonObject[] => {
    let old = find(before, version);
    if (!old && !knowsStorage) return [];
    // With no webhook, every object is pruned by the schema of the storage version.
    if (movesStorage && version === wantedStored && !wantsToConvert && !keepsConversion) {
      const schema = old ? widenVersion(stored, old, () => undefined).schema : stored.schema;
      old = { ...old, schema };
    }
    const note: OnKept = (what, isValidation) => (isValidation ? unenforced : kept).push(`${nameOf(version)}: ${what}`);
    return [old ? widenVersion(old, version, note) : version];
  });
  const isJoined = kept.length + unenforced.length > 0;
  const spec = {
    ...recordAt(wanted, 'spec'),
    conversion: keepsConversion ? conversion : wantedConversion,
    versions: inOrderOf(before, [...versions, ...missing], isJoined).map((version) => ({
      ...version,
      storage: nameOf(version) === storage,
    })),
  };
  const crd = { ...wanted, spec };
  const omitted = knowsStorage ? [] : added.map(nameOf);
  return { crd: jsonCopy(isJoined ? withNamesOf(installed, crd) : crd), kept, unenforced, omitted };
}

/** Keeps the installed order of versions. Otherwise two running releases would keep reordering them. */
function inOrderOf(installed: JsonObject[], versions: JsonObject[], isJoined: boolean): JsonObject[] {
  const rank = (version: JsonObject): number => installed.findIndex((other) => nameOf(other) === nameOf(version));
  return isJoined ? versions.toSorted((a, b) => rank(a) - rank(b)) : versions;
}

function widenVersion(installed: JsonObject, wanted: JsonObject, onKept: OnKept): JsonObject {
  const [before, after] = [installed, wanted].map((version) => member(version.schema, 'openAPIV3Schema'));
  const result = { ...wanted };
  let isJoined = false;
  const note: OnKept = (what, isValidation) => {
    isJoined = true;
    onKept(what, isValidation);
  };
  if (isRecord(before) && isRecord(after)) result.schema = { openAPIV3Schema: widenSchema(before, after, note) };
  if (installed.served === true && wanted.served === false) {
    result.served = true;
    note('being served');
  }
  for (const [name, subresource] of Object.entries(recordAt(installed, 'subresources'))) {
    if (member(wanted.subresources, name)) continue;
    result.subresources = { ...recordAt(result, 'subresources'), [name]: subresource };
    note(`the ${name} subresource`);
  }
  const selectable = union(listAt(installed, 'selectableFields'), listAt(wanted, 'selectableFields'));
  if (!deepEqual(selectable, listAt(wanted, 'selectableFields'))) {
    result.selectableFields = selectable;
    note('its selectable fields');
  }
  const [columns, wantedColumns] = [installed, wanted].map((version) => listAt(version, 'additionalPrinterColumns'));
  const lost = columns?.filter((column) => !wantedColumns?.some((other) => nameOf(other) === nameOf(column))) ?? [];
  if (isJoined && lost.length > 0) result.additionalPrinterColumns = [...(wantedColumns ?? []), ...lost];
  return result;
}

/** Keeps the installed labels, short names and categories, because the release that set them may still be running. */
function withNamesOf(installed: JsonObject, crd: JsonObject): JsonObject {
  const labels = { ...recordAt(installed.metadata, 'labels'), ...recordAt(crd.metadata, 'labels') };
  const names = { ...recordAt(crd.spec, 'names') };
  for (const key of ['shortNames', 'categories']) {
    const all = union(listAt(member(installed.spec, 'names'), key), listAt(names, key));
    if (all.length > 0) names[key] = all;
  }
  return {
    ...crd,
    metadata: { ...recordAt(crd, 'metadata'), ...(Object.keys(labels).length > 0 && { labels }) },
    spec: { ...recordAt(crd, 'spec'), names },
  };
}
