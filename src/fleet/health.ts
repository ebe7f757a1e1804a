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
   * When the cluster last answered, in the units of `ctx.now()`; `undefined` if it has not since this process began to
   * use it. A change of this time wakes nobody.
   */
  readonly lastSuccess: number | undefined;
} & (
  | { readonly state: 'up'; readonly cause?: undefined; readonly message?: undefined }
  | {
      readonly state: 'down';
      readonly cause: ClusterFault;
      readonly message: string;
      /**
       * `lastSuccess`, or if there is none, when this process began to use the cluster. Count a grace period from here.
       */
      readonly since: number;
    }
);
