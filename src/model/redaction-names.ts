import type { Span } from './redaction-encodings.ts';

const MAX_NAME = 253;
/** Matches a kind before an object's name: `StatefulSet `, `StatefulSet "` or `StatefulSet default/`. */
const AFTER_KIND = /\b([A-Z][a-z]\w*)[ /]"?(?:[-a-z\d]+\/)?$/;
/**
 * Kinds that are safe to treat as the start of an object's name. A word such as `Token` is not, since a credential may
 * follow it.
 */
const COMMON_KINDS =
  'Pod|Node|Namespace|Service|ServiceAccount|ConfigMap|Deployment|Cluster|Machine|(?:Stateful|Replica|Daemon)Set|(?:Cron)?Job|PersistentVolumeClaim';
const COMMON_KIND = new RegExp(`^(?:${COMMON_KINDS}|\\w*(?:Set|Job|Claim|Role|Binding))$`);
/** Matches a resource before an object's name: `pods "`, `widgets.example.com "` or `statefulset.apps/`. */
const AFTER_RESOURCE = new RegExp(
  `\\b(?:(?:${COMMON_KINDS.toLowerCase()})s?(?:(?:\\.[a-z\\d]+)*/| ")|[a-z]+s(?:\\.[-a-z\\d]+)+ ")$`,
);
/** The earlier names of a list, as in `Pods a-0, a-1 and `. */
const IN_LIST = new RegExp(`\\b(?:${COMMON_KINDS})s:? (?:[-./a-z\\d]+(?:, |,? and ))+$`);
/** A user's or a database's name, which a Secret often holds beside the password. */
const ORDINARY_WORD = /^[-a-z]{1,20}$/;
const NAME_OF_SEVERAL_PARTS = /^[a-z\d]+(?:[-.][a-z\d]+)+$/;

/** What is known of a value and of the names around it. */
export interface NameHints {
  /** The value is an ordinary word, and nothing says that it is a credential. */
  readonly isWord: boolean;
  readonly isKnownName: (name: string) => boolean;
}

/** Whether a value that was found at `span` is there as the name of an object, or as a part of one. */
export function isInName(text: string, [start, end]: Span, { isWord, isKnownName }: NameHints): boolean {
  const value = text.slice(start, end);
  if (value.length > MAX_NAME || !/^[-.a-z\d]+$/.test(value)) return false;
  const before = text.slice(Math.max(0, start - MAX_NAME), start);
  const head = /[-.a-z\d]*$/.exec(before)?.[0] ?? '';
  const tail = /^(?:[-.a-z\d]*[a-z\d])?/.exec(text.slice(end, end + MAX_NAME))?.[0] ?? '';
  const name = head + value + tail;
  if (isWord && name !== value && NAME_OF_SEVERAL_PARTS.test(name)) return true;
  // The name's first label counts too, as in the host name of a Service.
  const label = name.slice(0, `${name}.`.indexOf('.', head.length + value.length));
  if ([name, label].some((each) => each !== value && isKnownName(each))) return true;
  const lead = before.slice(0, before.length - head.length);
  if (AFTER_RESOURCE.test(lead) || IN_LIST.test(lead)) return isKnownName(name) || ORDINARY_WORD.test(value);
  const kind = AFTER_KIND.exec(lead)?.[1];
  if (kind === undefined) return false;
  return isKnownName(name) || (ORDINARY_WORD.test(value) && (name !== value || COMMON_KIND.test(kind)));
}
