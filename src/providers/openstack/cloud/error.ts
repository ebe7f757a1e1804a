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
  /** The cloud lacks the service or the version. */
  | 'unsupported'
  | 'rate-limit'
  /** No proper answer came, and nothing was changed. */
  | 'unavailable'
  /** No proper answer came to a write, which may have taken effect. Look before you try again. */
  | 'unknown-outcome';

export interface CloudErrorDetails {
  readonly status?: number;
  /** Neutron's name for the error, such as `SecurityGroupRuleExists`. */
  readonly type?: string;
  /** Milliseconds until the cloud takes requests again. */
  readonly retryAfter?: number;
}

/**
 * A failed call to the cloud. Its message is safe for a condition: it holds no credential, and does not vary between
 * retries.
 */
export class CloudError extends Error implements CloudErrorDetails {
  override readonly name = 'CloudError';
  readonly fault: CloudFault;
  readonly status: number | undefined;
  readonly type: string | undefined;
  readonly retryAfter: number | undefined;

  constructor(fault: CloudFault, message: string, { status, type, retryAfter }: CloudErrorDetails = {}) {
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
