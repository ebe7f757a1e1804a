/** Why another cluster cannot be used. */
export type ClusterFault =
  | 'no-secret'
  | 'unreadable-secret'
  | 'invalid-kubeconfig'
  | 'not-allowed'
  | 'refused'
  | 'timed-out'
  | 'tls'
  | 'unauthorized'
  | 'unavailable'
  | 'bad-reply';

/** Whether another cluster can be used. Its reader wakes when `state` or `cause` changes. */
export type ClusterHealth = {
  /**
   * When it last answered, as from `ctx.now`; `undefined` if it has not since this process began to use it. That moves
   * all the time while the cluster is up, and wakes nobody.
   */
  readonly lastSuccess: number | undefined;
} & (
  | { readonly state: 'up'; readonly cause?: undefined; readonly message?: undefined }
  | {
      readonly state: 'down';
      readonly cause: ClusterFault;
      readonly message: string;
      /** `lastSuccess`, or without one, when this process began to use it. A grace period counts from here. */
      readonly since: number;
    }
);
