import type { GetOptions, ListOptions, MetadataOnly, Selecting } from '../../engine/context/options.ts';
import type { Frozen } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import type { KubeObject } from '../../model/object.ts';

/** Who sent a request, as the API server has authenticated them. */
export interface UserInfo {
  readonly username: string;
  readonly groups: readonly string[];
  readonly uid?: string;
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** What a webhook is told beside the object. */
export interface AdmissionRequest<T = KubeObject> {
  /** `CONNECT` is for subresources such as a Pod's `exec`. */
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  readonly userInfo: UserInfo;
  /** The name of the object. It is empty if the server has yet to generate it. */
  readonly name: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  /** The object as it is stored; `undefined` for a create. */
  readonly old: Frozen<T> | undefined;
  /** Whether the write will be thrown away. */
  readonly dryRun: boolean;
  /** Shows the client a warning, whether or not the write is allowed. */
  readonly warn: (message: string) => void;
  /** Like `ctx.get`, but it asks the API server each time. The default namespace is the request's. */
  readonly get: {
    <O, R = Frozen<O>>(
      kind: Kind<O>,
      name: string,
      options?: GetOptions & Selecting<O, R>,
    ): Promise<NoInfer<R> | undefined>;
    <R = Frozen<KubeObject>>(
      kind: Kind<unknown>,
      name: string,
      options: GetOptions & MetadataOnly<R>,
    ): Promise<NoInfer<R> | undefined>;
  };
  /** Like `ctx.list`, but it asks the API server each time. The default namespace is the request's. */
  readonly list: {
    <O, R = Frozen<O>>(kind: Kind<O>, options?: Omit<ListOptions, 'owned'> & Selecting<O, R>): Promise<NoInfer<R>[]>;
    <R = Frozen<KubeObject>>(
      kind: Kind<unknown>,
      options: Omit<ListOptions, 'owned'> & MetadataOnly<R>,
    ): Promise<NoInfer<R>[]>;
  };
}
