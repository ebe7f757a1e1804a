/** Why a call failed. */
export type CloudFault =
  /** The clouds.yaml is unfit, or Keystone refuses what it holds. */
  | 'credentials'
  | 'forbidden'
  | 'quota'
  /** Something that the request names does not exist. */
  | 'not-found'
  /** It is in use, exists already, or is busy with an earlier change. */
  | 'conflict'
  | 'invalid'
  /** The cloud lacks the service, the version or the feature. */
  | 'unsupported'
  | 'rate-limit'
  /** No proper answer came, and nothing was changed. */
  | 'unavailable'
  /** No proper answer came to a write, which may have taken effect. Look before you try again. */
  | 'unknown-outcome';

/**
 * A failed call to the cloud. Its message is safe for a condition: it holds no credential, and does not vary between
 * retries.
 */
export class CloudError extends Error {
  override readonly name = 'CloudError';
  readonly fault: CloudFault;
  readonly status: number | undefined;
  /** Neutron's name for the error, such as `SecurityGroupRuleExists`. */
  readonly type: string | undefined;
  /** Milliseconds until the cloud takes requests again. */
  readonly retryAfter: number | undefined;

  constructor(fault: CloudFault, message: string, { status, type, retryAfter }: Partial<CloudError> = {}) {
    super(message);
    this.fault = fault;
    this.status = status;
    this.type = type;
    this.retryAfter = retryAfter;
  }
}

export function isFault(error: unknown, ...faults: CloudFault[]): error is CloudError {
  return error instanceof CloudError && faults.includes(error.fault);
}

/** The result of a call, or undefined if it fails with an error that `isExpected`. */
export async function ignoringIf<T>(isExpected: (error: unknown) => boolean, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isExpected(error)) return undefined;
    throw error;
  }
}

/** The result of a call, or undefined if it fails with this fault. */
export function ignoring<T>(fault: CloudFault, call: Promise<T>): Promise<T | undefined> {
  return ignoringIf((error) => isFault(error, fault), call);
}
