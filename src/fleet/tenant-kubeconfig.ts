import { chooseContext } from '../client/kubeconfig/choose.ts';
import { type Kubeconfig, parseKubeconfig } from '../client/kubeconfig/parse.ts';
import type { Profile } from '../client/kubeconfig/profile.ts';
import type { Section } from '../client/kubeconfig/section.ts';
import { decodeText, errorAt } from '../model/text.ts';

const runs = (field: string): string =>
  `${field} is refused, since it would run a program; give a token or a client certificate`;
const reads = (field: string, inline = `${field}-data`): string =>
  `${field} is refused, since it names a file; use ${inline}`;

/** Whatever would let a kubeconfig use this machine, or the credentials on it. */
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

/** Parsing holds up the whole process, and costs by the structure, not by the long words. */
const MAX_STRUCTURE = 16 * 1024;
const ENCODED = /[\w+/=]{60,}/g;

/**
 * The current context of a kubeconfig that somebody else wrote, with nothing in it but inline credentials. Fails with a
 * `UsageError`, which gives `file` and a line, and quotes nothing.
 */
export function readTenantKubeconfig(
  bytes: Uint8Array,
  file: string,
  options: { readonly allowProxyUrl: boolean; readonly warn: (message: string) => void },
): Profile {
  const text = decodeText(bytes, file);
  if (text.replaceAll(ENCODED, '').length > MAX_STRUCTURE)
    throw errorAt(file, 1, 'it is over 16 KiB beside its certificates and tokens; leave only one context in it');
  const config = parseKubeconfig(text, file);
  for (const entry of config.users.values()) refuse(entry.section('user'), REFUSED.user);
  for (const entry of config.clusters.values())
    refuse(entry.section('cluster'), { ...REFUSED.cluster, ...(!options.allowProxyUrl && PROXY) });
  for (const root of config.roots) checkReferences(root, config);
  return chooseContext(config, undefined, options.warn);
}

function refuse(section: Section, problems: Readonly<Record<string, string>>): void {
  for (const [field, problem] of Object.entries(problems)) if (section.has(field)) throw section.error(field, problem);
}

/** `chooseContext` would say the same, and list the names, which here are a Secret's data. */
function checkReferences(root: Section, { contexts, clusters, users }: Kubeconfig): void {
  const current = root.text('current-context');
  const context = current === undefined ? undefined : contexts.get(current)?.section('context');
  if (!context)
    throw root.error('current-context', 'there is no valid context; set current-context to one of contexts');
  if (!clusters.has(context.text('cluster') ?? ''))
    throw context.error('cluster', 'the context has no valid cluster; set cluster to one of clusters');
  if (context.has('user') && !users.has(context.text('user') ?? ''))
    throw context.error('user', 'the context has no valid user; set user to one of users');
}
