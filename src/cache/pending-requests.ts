import { MultiMap } from '../model/multi-map.ts';
import { idOf } from '../model/object.ts';
import type { Change } from './tracking.ts';

/** A change that came while requests about its object were under way. */
interface Overtaking {
  readonly change: Change;
  /** How many writes might still turn out to have made it. */
  suspects: number;
}

/** One request about one object, from its sending to its reply. */
export interface PendingRequest {
  readonly id: string;
  /** Set for a write: what its change is to be told with. */
  readonly origin: object | undefined;
  readonly overtakings: Overtaking[];
  /** Nothing has changed the object in the store since the request was sent, so the reply is the latest word. */
  undisturbed: boolean;
}

/** The id under which a create with `generateName` waits, for its object has no name yet. */
export function generatedId(namespace: string | undefined, generateName: string): string {
  return `${idOf({ namespace, name: generateName })}%`;
}

/** The requests under way for one kind. A watch may outrun their replies; this sorts out whose change is whose. */
export class PendingRequests {
  readonly #open = new MultiMap<PendingRequest>();
  readonly #onChange: (change: Change) => void;

  constructor(onChange: (change: Change) => void) {
    this.#onChange = onChange;
  }

  begin(id: string, origin?: object): PendingRequest {
    const pending = { id, origin, overtakings: [], undisturbed: true };
    this.#open.add(id, pending);
    return pending;
  }

  /** Ends an inquiry. For a write, `isOurs` says which of the changes that came meanwhile was its own. */
  end(pending: PendingRequest, isOurs: (change: Change) => boolean = () => false): void {
    this.#open.delete(pending.id, pending);
    for (const overtaking of pending.overtakings.splice(0)) {
      const { change } = overtaking;
      if (overtaking.suspects <= 0) continue;
      if (isOurs(change)) {
        overtaking.suspects = 0;
        if (change.origin !== pending.origin) this.#onChange({ ...change, origin: pending.origin });
      } else if (--overtaking.suspects === 0) this.#onChange({ ...change, origin: undefined });
    }
  }

  /** Passes a change on at once, so that a write that hangs delays nothing. */
  tell(change: Change): void {
    if (this.#open.size === 0) return this.#onChange(change);
    const { namespace, generateName } = change.after?.object.metadata ?? {};
    const pendingRequests = [...this.#open.get(change.id)];
    if (generateName && !change.before) pendingRequests.push(...this.#open.get(generatedId(namespace, generateName)));
    for (const pending of pendingRequests) pending.undisturbed = false;
    const writes = change.origin ? [] : pendingRequests.filter(({ origin }) => origin !== undefined);
    if (!writes[0]) return this.#onChange(change);
    const overtaking = { change: { ...change, origin: writes[0].origin }, suspects: writes.length };
    for (const write of writes) write.overtakings.push(overtaking);
    this.#onChange(overtaking.change);
  }
}
