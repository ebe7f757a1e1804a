import { UsageError } from '../../model/errors.ts';
import { type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { History } from './history.ts';
import { loosenedBy, withValidationOf } from './validation.ts';
import { widenCrd } from './widen-crd.ts';

const MAX_LISTED = 20;
export const NARROW = 'once no release and no object needs that, pass --allow-crd-narrowing for one start';

/** What to apply in place of a wanted object. */
export interface Merged {
  readonly body: JsonObject;
  /** Where it differs from the wanted one. */
  readonly kept: readonly string[];
  /** Each message continues a sentence that begins with the object's name. */
  readonly warnings: readonly { readonly message: string; readonly remedy: string }[];
}

export function listed(places: readonly string[]): string {
  const more = places.length > MAX_LISTED ? [`and ${places.length - MAX_LISTED} more`] : [];
  return [...places.slice(0, MAX_LISTED), ...more].join('; ');
}

/** Stricter validation of the status is never kept, because an older release could then no longer write its status. */
function isOutsideStatus(path: string): boolean {
  return !/^status(?:$|[.[])/.test(path);
}

/** Merges a release's CRD with the installed one, and returns what to apply. */
export function mergeCrd(installed: JsonObject | undefined, wanted: JsonObject, allowNarrowing: boolean): Merged {
  const history = new History(installed, wanted);
  if (installed) checkVersions(installed, wanted, allowNarrowing);
  if (!installed || allowNarrowing) return { body: history.asNewest(wanted, true), kept: [], warnings: [] };

  const base = history.mayRestore ? withValidationOf(wanted, installed).crd : installed;
  const own = history.isOlder ? withValidationOf(installed, wanted, isOutsideStatus) : { crd: wanted, changed: [] };
  const { crd, kept, unenforced, omitted } = widenCrd(base, own.crd);
  const isEnforced = history.mayRestore || unenforced.length === 0;
  const parts: [string, readonly string[]][] = [
    ['it keeps what the definition lacks or changes', kept],
    ["the definition's stricter validation is not installed", unenforced],
    ['the validation of a later definition stays', own.changed],
    ['a version is not added, since the definition lacks the storage version', omitted],
  ];
  const differences = parts.flatMap(([what, places]) => (places.length > 0 ? [`${what}: ${listed(places)}`] : []));
  const loosened = loosenedBy(crd, base);
  const warnings = [];
  if (loosened.length > 0)
    warnings.push({
      message: `accepts more than before; this validation is now looser or gone: ${listed(loosened)}`,
      remedy: history.isOlder
        ? 'start the newest release again to restore it'
        : 'if that is not meant, start the release that has it with --allow-crd-narrowing',
    });
  if (differences.length > 0)
    warnings.push({ message: `differs from this definition: ${differences.join('. Also, ')}`, remedy: NARROW });
  return {
    body: history.isOlder ? history.unchanged(crd) : history.asNewest(crd, isEnforced),
    kept: parts.flatMap(([, places]) => places),
    warnings,
  };
}

/** Throws if the definition could be used only by cutting off the objects that are stored at another version. */
function checkVersions(installed: JsonObject, wanted: JsonObject, allowNarrowing: boolean): void {
  const namesOf = (crd: JsonObject): string[] => listAt(crd.spec, 'versions').map((each) => textAt(each, 'name'));
  const storageOf = (crd: JsonObject): string =>
    textAt(
      listAt(crd.spec, 'versions').find((each) => member(each, 'storage') === true),
      'name',
    );
  const storage = storageOf(wanted);
  // Leave a CRD without a storage version to the server, whose error is clearer.
  if (storage === '' || (!allowNarrowing && namesOf(installed).includes(storage))) return;
  const stored = allowNarrowing ? listAt(installed.status, 'storedVersions').map(String) : [storageOf(installed)];
  const lacking = stored.filter((name) => !namesOf(wanted).includes(name)).join(', ');
  if (lacking === '') return;
  throw new UsageError(
    `the CRD ${textAt(installed.metadata, 'name')} stores objects at ${lacking}, which this definition lacks; ` +
      `keep ${lacking} in "versions" beside ${storage} until the operator has migrated them, and the CRD's ` +
      `status.storedVersions lists only ${storage}; or, if none of its objects is needed, delete the CRD`,
  );
}
