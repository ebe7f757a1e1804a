import type { Claimed } from '../contract/external.ts';
import type { Role } from '../contract/roles.ts';
import { MAX_MESSAGE, MAX_REASON } from './conditions.ts';

/**
 * The `status.deprecated` patch that shows the first failure that these objects of providers report. It is only shown:
 * a failure stops nothing, and goes when the provider clears it. While an object is unreadable, what is stored stays.
 */
export function providerFailure(...externals: (Claimed<Role> | undefined)[]) {
  if (externals.some((external) => external?.is === 'unreadable')) return undefined;
  for (const external of externals) {
    const status = external?.view?.object.status;
    const { failureReason, failureMessage } = { ...status?.deprecated?.v1beta1, ...status };
    const [reason, message] = [failureReason, failureMessage].map((text) => (typeof text === 'string' ? text : ''));
    if (!reason && !message) continue;
    const v1beta1 = {
      failureReason: reason?.slice(0, MAX_REASON) || null,
      failureMessage: message ? `${external?.title}: ${message}`.slice(0, MAX_MESSAGE) : null,
    };
    return { v1beta1 };
  }
  return { v1beta1: { failureReason: null, failureMessage: null } };
}
