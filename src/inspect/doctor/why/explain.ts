import { hasCode } from '../../../client/api-error.ts';
import type { Explanation, Unsettled } from '../../../manager/debug/reports.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import { isList, member } from '../../../model/json.ts';
import { groupKind } from '../../../model/kind.ts';
import { parseOrNothing } from '../../../client/managed-text.ts';
import { groupBy } from '../checks/check.ts';
import { resourceOf } from '../observe/kinds.ts';
import type { Reader } from '../observe/reader.ts';
import { titleOf } from '../observe/record.ts';
import type { Unexamined } from '../report.ts';
import { some } from '../words.ts';
import type { Cause } from './cause.ts';
import { type Address, Objects } from './objects.ts';
import { askPod, operatorPods } from './operator-pages.ts';
import { CauseSearch } from './search.ts';
import { claimsHealth } from './symptoms.ts';

export interface Wanted {
  /** A kind, plural or short name. */
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
}

/** What the page of an evenkeel operator has answered. */
export interface OperatorAnswer<T> {
  /** Such as `Pod shop-system/shop-0`. */
  readonly pod: string;
  readonly answer: T;
}

/** What the cluster itself tells of an object. It holds no value from one. */
export interface ClusterExplanation {
  readonly object: string;
  /** Whether a condition says that it is ready. */
  readonly isReady: boolean;
  /** `alike` counts further causes that differ only in names. */
  readonly causes: readonly {
    readonly text: string;
    readonly remedy: string;
    readonly alike: number;
    readonly objects: readonly string[];
  }[];
  readonly unexamined: readonly Unexamined[];
  readonly notices: readonly string[];
  readonly operators: readonly OperatorAnswer<Explanation>[];
}

const MAX_PODS = 12;

/** Explains an object from the cluster, and from the page of any evenkeel operator there that reconciles it. */
export async function explainFromCluster(reader: Reader, wanted: Wanted): Promise<ClusterExplanation> {
  const objects = new Objects(reader, await reader.discover());
  const address = addressOf(objects, wanted);
  const [object, start] = [titleOf(address), await objects.get(address)];
  if (start === 'absent')
    throw new Error(`${object} does not exist${address.namespace ? '; give its namespace with -n' : ''}`);
  if (start === 'present')
    throw new Error(`${object} exists, and nothing more of a Secret is read; ask about an object that uses it`);
  const search = new CauseSearch(objects);
  const causes = await search.from(start);
  const notices = [...search.notices];
  if (search.skipped > 0) notices.push(`${search.skipped} more objects are unwell, and were not followed`);
  // An operator may know the object itself, or else only one on the way to its cause.
  const candidates = [address, ...(causes[0]?.links.flatMap((link) => link.address ?? []) ?? [])];
  const paths = candidates.map(
    ({ kind, namespace, name }) =>
      `api/why?${new URLSearchParams({ kind: resourceOf(kind), namespace, name }).toString()}`,
  );
  const operators = await askOperators<Explanation>(objects, wanted.namespace, paths, notices);
  return {
    object,
    isReady: claimsHealth(start.object),
    causes: summarize(object, causes),
    unexamined: [...objects.unexamined.values()],
    notices,
    operators,
  };
}

/** What each evenkeel operator in the cluster has not settled. */
export async function unsettledFromCluster(reader: Reader, own: string, namespace: string | undefined) {
  const [objects, notices] = [new Objects(reader, await reader.discover()), [] as string[]];
  const path = `api/unsettled?${new URLSearchParams({ namespace: namespace ?? '' }).toString()}`;
  const operators = await askOperators<Unsettled>(objects, namespace ?? own, [path], notices);
  for (const { what, reason } of objects.unexamined.values()) notices.push(`${what} could not be examined: ${reason}`);
  return { operators, notices };
}

function addressOf(objects: Objects, { kind: word, namespace, name }: Wanted): Address {
  const kinds = objects.kindsNamed(word).filter(({ verbs }) => verbs.includes('get'));
  // As with kubectl, a built-in kind goes before a custom one of the same name.
  const [kind, rival] = kinds[0]?.group.includes('.') ? kinds : kinds.slice(0, 1);
  const { failed } = objects.discovery;
  if (!kind)
    throw new Error(
      `the server has no kind ${word}${failed[0] ? `, unless it is in ${some(failed)}, which does not answer` : '; "kubectl api-resources" lists those that it has'}`,
    );
  if (rival) throw new UsageError(`${word} could be ${some(kinds.map(groupKind))}; give the kind as KIND.GROUP`);
  return { kind, name, namespace: kind.namespaced ? namespace : '' };
}

/** Each Pod's answer to the first of these paths for which it has keys. */
async function askOperators<T>(objects: Objects, namespace: string, paths: readonly string[], notices: string[]) {
  const pods = await operatorPods(objects, namespace);
  if (pods.length > MAX_PODS) notices.push(`only ${MAX_PODS} of ${pods.length} operators' Pods were asked`);
  const answers = await Promise.all(
    pods.slice(0, MAX_PODS).map(async (pod): Promise<OperatorAnswer<T>[]> => {
      try {
        for (const path of paths) {
          const answer = parseOrNothing(await askPod(objects.reader, pod, path));
          const keys = member(answer, 'keys');
          if (isList(keys) ? keys.length > 0 : keys) return [{ pod: titleOf(pod), answer: answer as T }];
        }
      } catch (error) {
        const cause = hasCode(error, 403)
          ? 'this account needs get on its pods/log and pods/portforward'
          : messageOf(error);
        notices.push(`the page of ${titleOf(pod)} could not be asked: ${cause}`);
      }
      return [];
    }),
  );
  return answers.flat();
}

/** Tells causes once that differ only in names and ages, the most frequent first. */
function summarize(start: string, causes: readonly Cause[]): ClusterExplanation['causes'] {
  const shapeOf = ({ links, end }: Cause): string =>
    [
      ...links.map(({ by, object }) => `${by} ${object.split(' ')[0]}`),
      end === 'does not exist' ? links.at(-1)?.object : end.replaceAll(/\d+ (?:ms|s|min|h|days)/g, ''),
    ].join();
  const groups = [...groupBy(causes, shapeOf).values()].toSorted((a, b) => b.length - a.length);
  return groups.map(([{ links, end, remedy }, ...others]) => ({
    text: `${start} ${[...links.map(({ by, object }) => `${by} ${object}`), end].join(', which ')}`,
    remedy,
    alike: others.length,
    objects: [start, ...links.map(({ object }) => object)],
  }));
}
