import type { StatusError } from '../../apiserver/wire/status.ts';
import type { RequestFault } from '../faults/fault.ts';

/** What the server answers, for each fault that refuses a request. */
export const REFUSALS: Partial<Record<RequestFault['is'], ConstructorParameters<typeof StatusError>>> = {
  conflict: [409, 'Conflict', 'Operation cannot be fulfilled: the object has been modified; please try again'],
  throttle: [429, 'TooManyRequests', 'Too many requests, please try again later.', { retryAfterSeconds: 1 }],
  error: [500, 'InternalError', 'Internal error occurred: etcdserver: leader changed'],
};
