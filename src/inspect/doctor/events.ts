import { member, textAt } from '../../model/json.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { Reader } from './observe/reader.ts';
import type { ObjectRecord } from './observe/record.ts';
import { asWord } from './words.ts';

export interface ObjectEvent {
  readonly isWarning: boolean;
  readonly reason: string | undefined;
  /** To be searched for names, and never shown: it may quote a value. */
  readonly message: string;
  readonly at: number;
}

const MAX_EVENTS = 100;

/** The Events about one object, latest first. */
export async function eventsOf(reader: Reader, kind: ServedKind, record: ObjectRecord): Promise<ObjectEvent[]> {
  // Events about a cluster-scoped object are kept in `default`.
  const target = { kind, namespace: record.namespace || 'default' };
  const query = { fieldSelector: `involvedObject.uid=${record.uid}`, limit: MAX_EVENTS };
  const { items } = await reader.firstPage(target, { metadataOnly: false, query });
  const events = items.map((event) => {
    const last = textAt(member(event, 'series'), 'lastObservedTime') || textAt(event, 'lastTimestamp');
    return {
      isWarning: textAt(event, 'type') === 'Warning',
      reason: asWord(member(event, 'reason')),
      message: textAt(event, 'message'),
      at: Date.parse(last || textAt(event, 'eventTime') || event.metadata.creationTimestamp),
    };
  });
  return events.toSorted((a, b) => b.at - a.at);
}
