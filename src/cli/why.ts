import { formatExplanation, formatUnsettled } from '../inspect/why-text.ts';
import type { Explanation, Unsettled } from '../manager/debug/reports.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { isRecord, member, textAt } from '../model/json.ts';
import { whyFromCluster } from './doctor/why-from-cluster.ts';
import { type ClusterFlags, print } from './doctor/with-reader.ts';

export interface WhyFlags extends ClusterFlags {
  readonly cluster?: string;
  readonly address?: string;
  readonly json?: boolean;
}

const TIMEOUT = 10_000;
const HOW_TO_SERVE = 'start the operator with --debug-bind-address :8082, and give the url that it logs as --address';

/** The page's URL, less what a browser may have added to it. */
function baseOf(address: string): URL {
  if (!address) throw new UsageError(`no address was given; ${HOW_TO_SERVE}`);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new UsageError(`the address is not a URL; ${HOW_TO_SERVE}`);
  return new URL(url.pathname.replace(/\/*$/, '/'), url.origin);
}

/** Errors name the server, and never the token. */
async function ask(base: URL, view: string, query: Record<string, string | undefined>): Promise<object> {
  const url = new URL(`api/${view}`, base);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
  let text: string;
  try {
    text = await (await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT) })).text();
  } catch (error) {
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error) || 'the connection failed';
    throw new Error(
      `cannot reach ${base.origin}: ${cause}; check that the operator runs, and forward its port if it is in a Pod`,
    );
  }
  const answer = parsed(text);
  if (member(answer, 'error') !== undefined) throw new Error(textAt(answer, 'error'));
  if (isRecord(answer) && answer.keys !== undefined) return answer;
  throw new Error(`${base.origin} is not an operator's live page; ${HOW_TO_SERVE}`);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function wantedOf(object: string, apart: string | undefined): { kind: string; name: string } {
  const [kind, name, extra] = [...object.split('/'), ...(apart === undefined ? [] : [apart])];
  if (kind && name && extra === undefined) return { kind, name };
  throw new UsageError(
    'name the object as KIND/NAME, with its namespace after -n; or name none, to list what is not settled',
  );
}

/** `evenkeel why`. */
export async function why(object: string | undefined, name: string | undefined, flags: WhyFlags): Promise<void> {
  const wanted = object === undefined ? undefined : wantedOf(object, name);
  const namesCluster = (flags.kubeconfig ?? flags.context) !== undefined;
  if (namesCluster && flags.address !== undefined)
    throw new UsageError('--address asks an operator, and --kubeconfig and --context a cluster; give one or the other');
  const address = flags.address ?? (namesCluster ? undefined : process.env.EVENKEEL_ADDRESS || undefined);
  if (address === undefined && flags.cluster !== undefined)
    throw new UsageError("--cluster needs --address; without one, give that cluster's own kubeconfig");
  const { answer, tell } = await (address === undefined
    ? whyFromCluster(wanted, flags)
    : whyFromPage(address, wanted, flags));
  print(flags.json ? JSON.stringify(answer, undefined, 2).split('\n') : tell());
}

async function whyFromPage(address: string, wanted: object | undefined, { namespace, cluster }: WhyFlags) {
  const answer = await ask(baseOf(address), wanted ? 'why' : 'unsettled', { ...wanted, namespace, cluster });
  const tell = (): string[] =>
    wanted ? formatExplanation(answer as Explanation) : formatUnsettled(answer as Unsettled);
  return { answer, tell };
}
