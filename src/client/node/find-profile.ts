import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { UsageError } from '../../model/errors.ts';
import { chooseContext, isNamespace } from '../kubeconfig/choose.ts';
import { type Kubeconfig, mergeKubeconfigs, parseKubeconfig } from '../kubeconfig/parse.ts';
import type { InlineOrFile, Profile } from '../kubeconfig/profile.ts';
import type { Environment } from './environment.ts';
import { codeOf, readText } from './read-text.ts';

/** Where to look for a cluster. */
export interface ProfileSearch {
  /** The only kubeconfig to read. Default: those in `KUBECONFIG`, or else `~/.kube/config`. */
  readonly kubeconfig?: string;
  /** Default: the kubeconfig's current context. */
  readonly context?: string;
  /** Where a Pod's service account is mounted. Default: `/var/run/secrets/kubernetes.io/serviceaccount`. */
  readonly accountFolder?: string;
  /** Told of whatever is accepted and not acted on, and of what an exec plugin writes to standard error. */
  readonly warn: (message: string) => void;
}

/** The chosen context of the usual kubeconfigs or, if they have no context, the account of the Pod that we run in. */
export async function findProfile(search: ProfileSearch, env: Environment): Promise<Profile> {
  const { kubeconfig, context, warn } = search;
  // CI systems tempt people to pass the content, plain or as base64, and a path is repeated in messages.
  if (/\n|^\s*\{\s*"|[A-Za-z\d+]{128}/.test(kubeconfig || env.KUBECONFIG || '')) {
    const name = kubeconfig ? '--kubeconfig' : 'KUBECONFIG';
    throw new UsageError(`${name} takes a path, not the content; write that to a file`);
  }
  if (kubeconfig) return chooseContext(parseKubeconfig(await readText(kubeconfig), kubeconfig), context, warn);

  const files = env.KUBECONFIG
    ? [...new Set(env.KUBECONFIG.split(delimiter).filter(Boolean))]
    : [join(env.HOME || home(), '.kube', 'config')];
  const configs: Kubeconfig[] = [];
  for (const file of files) {
    const text = await readIfPresent(file);
    if (text !== undefined) configs.push(parseKubeconfig(text, file));
  }
  const config = mergeKubeconfigs(configs);
  const isEmpty = config.contexts.size === 0 && !config.roots.some((root) => root.has('current-context'));
  if (isEmpty && !context && env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT) {
    if (env.KUBECONFIG) warn("KUBECONFIG leads to no context, so the Pod's service account is used");
    return accountProfile(search.accountFolder ?? '/var/run/secrets/kubernetes.io/serviceaccount', env);
  }
  if (configs.length > 0) return chooseContext(config, context, warn);
  throw new UsageError(
    `there is no kubeconfig at ${files.join(', ') || 'KUBECONFIG'}; pass --kubeconfig, or set KUBECONFIG`,
  );
}

async function accountProfile(folder: string, env: Environment): Promise<Profile> {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '' } = env;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  if (!URL.canParse(server)) {
    throw new UsageError('KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not a host and a port; fix them');
  }
  const tokenFile = join(folder, 'token');
  if ((await readIfPresent(tokenFile)) === undefined) {
    throw new UsageError(
      `there is no kubeconfig, and no token at ${tokenFile}; set automountServiceAccountToken, or pass --kubeconfig`,
    );
  }
  const namespace = env.POD_NAMESPACE || (await readIfPresent(join(folder, 'namespace')))?.trim() || 'default';
  if (!isNamespace(namespace)) {
    throw new UsageError(
      `${env.POD_NAMESPACE ? 'POD_NAMESPACE' : join(folder, 'namespace')} is not a namespace's name; fix it`,
    );
  }
  const file = (path: string): InlineOrFile => ({
    type: 'file',
    path,
    kubeconfig: tokenFile,
    origin: `the service account's ${path}`,
  });
  return { cluster: { server: new URL(server), ca: file('ca.crt') }, user: { token: file('token') }, namespace };
}

function readIfPresent(file: string): Promise<string | undefined> {
  return readText(file).catch((error: unknown) => {
    if (error instanceof Error && ['ENOENT', 'ENOTDIR'].includes(codeOf(error.cause))) return undefined;
    throw error;
  });
}

/** A container may run as a user that has no entry in the password file, and so no home. */
function home(): string {
  try {
    return homedir();
  } catch {
    return '/';
  }
}
