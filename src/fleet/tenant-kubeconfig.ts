import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { chooseContext } from '../client/kubeconfig/choose.ts';
import { type Kubeconfig, parseKubeconfig } from '../client/kubeconfig/parse.ts';
import type { Cluster, Profile } from '../client/kubeconfig/profile.ts';
import type { Section } from '../client/kubeconfig/section.ts';
import { isLinkLocal } from '../model/link-local.ts';
import { errorAt } from '../model/text.ts';

const runs = (field: string): string =>
  `${field} is refused, since it would run a program; give a token or a client certificate`;
const reads = (field: string, inline = `${field}-data`): string =>
  `${field} is refused, since it names a file; use ${inline}`;

/** The fields that would let a kubeconfig run programs on this machine, or read its credentials. */
const REFUSED = {
  user: {
    exec: runs('exec'),
    'auth-provider': runs('auth-provider'),
    tokenFile: reads('tokenFile', 'token'),
    'client-certificate': reads('client-certificate'),
    'client-key': reads('client-key'),
  },
  cluster: { 'certificate-authority': reads('certificate-authority') },
};
const PROXY = { 'proxy-url': 'proxy-url is refused; remove it, or run the operator with --allow-proxy-url' };

/**
 * Parsing YAML blocks the process. Its cost depends on the structure, so long base64 values do not count towards this
 * limit.
 */
const MAX_STRUCTURE = 16 * 1024;
const ENCODED = /[\w+/=]{60,}/g;

/** What a kubeconfig from a Secret may do beyond the defaults. */
export interface TenantPermissions {
  /** Let a kubeconfig from a Secret name a proxy. The default is false. */
  readonly allowProxyUrl?: boolean;
  /** Let a kubeconfig or a `clouds.yaml` from a Secret name an `http://` address. The default is false. */
  readonly allowPlainHttp?: boolean;
}

/**
 * Reads the current context of an untrusted kubeconfig, which may hold only inline credentials. It throws a
 * `UsageError` that gives `file` and a line, and quotes none of the content.
 */
export function readTenantKubeconfig(
  bytes: Uint8Array,
  file: string,
  options: TenantPermissions & { readonly warn: (message: string) => void },
): Profile {
  const text = legacyHookDecode(bytes);
  if (text.replaceAll(ENCODED, '').length > MAX_STRUCTURE)
    throw errorAt(file, 1, 'it is over 16 KiB beside its certificates and tokens; leave only one context in it');
  const config = parseKubeconfig(text, file);
  for (const entry of config.users.values()) refuse(entry.section('user'), REFUSED.user);
  for (const entry of config.clusters.values())
    refuse(entry.section('cluster'), { ...REFUSED.cluster, ...(!options.allowProxyUrl && PROXY) });
  const [section] = config.roots.map((root) => currentCluster(root, config));
  const profile = chooseContext(config, undefined, options.warn);
  if (section) checkAddresses(section, profile.cluster, options);
  return {
    ...profile,
    cluster: { ...profile.cluster, untrusted: profile.cluster.proxy ? 'server-and-proxy' : 'server' },
  };
}

function checkAddresses(section: Section, { server, proxy }: Cluster, { allowPlainHttp }: TenantPermissions): void {
  for (const [field, url] of Object.entries({ server, 'proxy-url': proxy })) {
    if (url && isLinkLocal(url.hostname))
      throw section.error(field, `${field} is refused, since it is a link-local or metadata address; give another`);
  }
  if (server.protocol === 'http:' && !allowPlainHttp) {
    throw section.error(
      'server',
      'server is refused, since it is plain HTTP; give an https:// URL, or run the operator with --allow-plain-http',
    );
  }
}

function refuse(section: Section, problems: Readonly<Record<string, string>>): void {
  for (const [field, problem] of Object.entries(problems)) if (section.has(field)) throw section.error(field, problem);
}

/**
 * The `cluster` of the current context. It checks the references itself, because the errors of `chooseContext` list
 * names from the Secret.
 */
function currentCluster(root: Section, { contexts, clusters, users }: Kubeconfig): Section {
  const current = root.text('current-context');
  const context = current === undefined ? undefined : contexts.get(current)?.section('context');
  if (!context)
    throw root.error('current-context', 'there is no valid context; set current-context to one of contexts');
  const entry = clusters.get(context.text('cluster') ?? '');
  if (!entry) throw context.error('cluster', 'the context has no valid cluster; set cluster to one of clusters');
  if (context.has('user') && !users.has(context.text('user') ?? ''))
    throw context.error('user', 'the context has no valid user; set user to one of users');
  return entry.section('cluster');
}
