// Which changes of CoreDNS's version are safe without a change to its Corefile. The facts are those of
// coredns/corefile-migration 1.0.36 and of CoreDNS's release notes.

import { compareVersions, parseVersion } from '../../api/version.ts';

/** Earlier releases differ in Corefile options and in the permissions that they need. Kubernetes 1.22 has 1.8.4. */
const OLDEST = '1.8.3';
/** The last patch of each minor version of CoreDNS 1. */
const LAST_PATCH: Readonly<Record<number, number>> = { 8: 7, 9: 4, 10: 1, 11: 4, 12: 4, 13: 2, 14: 7, 15: 0 };
/** From this release on, each rule of the plugin `header` must begin with `query` or `response`. */
const HEADER_SELECTORS = '1.12.4';

/** The release in an image tag. Distributions add suffixes, as in `v1.8.6_vmware.7`. */
export function releaseOf(tag: string | undefined): string | undefined {
  return /^v?(\d+\.\d+\.\d+)/.exec(tag ?? '')?.[1];
}

function isKnown(release: string): boolean {
  const version = parseVersion(release);
  return version?.major === 1 && version.patch <= (LAST_PATCH[version.minor] ?? -1);
}

function hasOldHeaderRule(corefile: string): boolean {
  const blocks = corefile.replaceAll(/#.*/g, '').matchAll(/^[ \t]*header[ \t]*\{([^}]*)/gm);
  return [...blocks].some(([, rules = '']) => /^[ \t]*(?:set|clear)\b/im.test(rules));
}

/** Why CoreDNS might not start on its Corefile after a change of tag, or `undefined` if the change is safe. */
export async function corefileProblem(
  fromTag: string | undefined,
  toTag: string | undefined,
  readCorefile: () => Promise<string>,
): Promise<string | undefined> {
  const [from, to] = [releaseOf(fromTag), releaseOf(toTag)];
  if (fromTag === toTag || (from !== undefined && from === to)) return undefined;
  if (!from) return 'its tag is no version';
  if (!to || !isKnown(to)) return `${toTag} is not a release of CoreDNS that this operator knows`;
  if (compareVersions(to, from) < 0) return `${toTag} is older, and may not know every option of the Corefile`;
  if (compareVersions(from, OLDEST) < 0) return `a Corefile from before ${OLDEST} must be migrated`;
  const crossesHeaderChange = compareVersions(from, HEADER_SELECTORS) < 0 && compareVersions(to, HEADER_SELECTORS) >= 0;
  return crossesHeaderChange && hasOldHeaderRule(await readCorefile())
    ? `from ${HEADER_SELECTORS} on, each rule of the plugin header must begin with query or response`
    : undefined;
}
