/** A token or PEM text, inline or in a file. */
export type InlineOrFile = {
  /** For messages: `file:line: field`. */
  readonly origin: string;
} & (
  | { readonly type: 'inline'; readonly text: string }
  | {
      readonly type: 'file';
      /** As written. If it is relative, it starts from the folder of `kubeconfig`. */
      readonly path: string;
      readonly kubeconfig: string;
    }
);

/** Where an API server is, and how to trust it. */
export interface Cluster {
  /** Without user, password, query or fragment. */
  readonly server: URL;
  /** Without one, Node's own authorities are trusted. */
  readonly ca?: InlineOrFile;
  readonly insecure?: boolean;
  readonly serverName?: string;
  readonly proxy?: URL;
  /**
   * Which of its addresses came from an untrusted kubeconfig. Those are not dialled if they resolve to a link-local
   * address.
   */
  readonly untrusted?: 'server' | 'server-and-proxy';
  /** What the cluster's entry holds for an exec plugin. */
  readonly pluginConfig?: unknown;
}

/** A program that prints a credential. */
export interface Plugin {
  /** For messages: `file:line`. */
  readonly origin: string;
  readonly apiVersion: string;
  /** As written. If it is a relative path, it starts from the folder of `kubeconfig`. */
  readonly command: string;
  readonly kubeconfig: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly installHint?: string;
  readonly provideClusterInfo: boolean;
}

/** Who makes the requests. A user with a `plugin` has no other credential. */
export interface User {
  readonly token?: InlineOrFile;
  readonly basic?: { readonly username: string; readonly password: string };
  readonly certificate?: { readonly cert: InlineOrFile; readonly key: InlineOrFile };
  readonly plugin?: Plugin;
  /** Headers for every request. */
  readonly impersonation?: Readonly<Record<string, string[]>>;
}

/**
 * The cluster, user and namespace of one context, like client-go's rest.Config. No file has been read yet, and no
 * plugin run.
 */
export interface Profile {
  readonly cluster: Cluster;
  readonly user: User;
  readonly namespace: string;
}
