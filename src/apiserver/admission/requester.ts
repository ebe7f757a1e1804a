// The server is synchronous, and a webhook may be async. A write that meets such a webhook is given up before it has
// changed anything. When the webhook has answered, the write is tried again, and finds the answer in its Requester.

import type { UserInfo } from '../../manager/webhooks/admission-request.ts';

/** Who makes a write, and what async webhooks have answered in its earlier attempts. */
export interface Requester {
  readonly userInfo: UserInfo;
  readonly answers: Map<string, unknown>;
  /** Set for the checker's own writes, which no webhook may deny. */
  readonly skipsValidation?: boolean | undefined;
}

/** Thrown by a write that has to wait for a webhook. */
export class AdmissionPending extends Error {
  readonly answered: Promise<unknown>;

  constructor(answered: Promise<unknown>) {
    super('a webhook has yet to answer');
    this.answered = answered;
  }
}

/** There is no authorization, so every user is an administrator. */
export function requesterNamed(username: string, skipsValidation?: boolean): Requester {
  const userInfo = { username, groups: ['system:masters', 'system:authenticated'] };
  return { userInfo, answers: new Map(), skipsValidation };
}

/** Like `map`, but the webhooks that the items wait for are all called before the attempt is given up. */
export function together<T, R>(items: readonly T[], each: (item: T) => R): R[] {
  const results: R[] = [];
  const pending: Promise<unknown>[] = [];
  for (const item of items) {
    try {
      results.push(each(item));
    } catch (error) {
      if (!(error instanceof AdmissionPending)) throw error;
      pending.push(error.answered);
    }
  }
  if (pending.length > 0) throw new AdmissionPending(Promise.all(pending));
  return results;
}

/** Repeats an attempt until no webhook is pending. It gives a promise only if one was. */
export function untilAdmitted<T>(attempt: () => T): T | Promise<T> {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof AdmissionPending)) throw error;
    return error.answered.then(() => untilAdmitted(attempt));
  }
}
