import { matchesLabels, parseLabels } from '../../../model/selector.ts';
import { count, span } from '../../wording.ts';
import { CRD, NAMESPACE, WEBHOOK_CONFIGURATIONS } from '../observe/kinds.ts';
import { type ObjectRecord, writtenAt } from '../observe/record.ts';
import { outageOf, type ServicePort, serviceTitle } from '../services.ts';
import { admissionWebhooksOf, conversionWebhooksOf, type Webhook } from '../webhooks.ts';
import { some } from '../words.ts';
import { about, type Check, groupBy, PATIENCE, type Round, type Some, type Suspicion } from './check.ts';
import { CallHistory } from './webhook-calls.ts';

type Configured = Webhook & { readonly record: ObjectRecord };

const SERVICE_AGE = 20_000;

/** Webhooks with nothing behind them, and those whose calls keep failing. */
export function webhookCheck(): Check {
  const calls = new CallHistory();
  return async (round) => {
    const suspicions: Suspicion[] = [];
    const others: Configured[] = [];
    const webhooks = await webhooksOf(round);
    // The embedded server calls its operators directly, whatever Service a webhook names.
    if (
      webhooks.length === 0 ||
      (await round.evidence.read('/version', 'embedded', Infinity, () => round.reader.isEmbedded()))
    )
      return [];
    for (const [key, group] of groupBy(webhooks, ({ service: it }) => (it ? `${serviceTitle(it)}:${it.port}` : ''))) {
      const suspicion = group[0].service && (await unserved(round, `webhook ${key}`, group[0].service, group));
      if (suspicion) suspicions.push(suspicion);
      else others.push(...group.filter(({ name }) => name));
    }
    const byUrl = others.filter(({ service }) => !service).map(({ name }) => name);
    const reason = 'a URL is not dialled from here, so it shows only while the API server keeps failing to call it';
    if (byUrl.length > 0)
      round.limits.push({ what: `the webhook${byUrl.length > 1 ? 's' : ''} ${some(byUrl)}`, reason });
    if (others.length > 0)
      await calls.update(
        round,
        others.map(({ name }) => name),
      );
    const failing = others.filter(({ name }) => calls.failed(name) > 0);
    const causes = groupBy(failing, ({ service, record }) => `calls ${service ? serviceTitle(service) : record.uid}`);
    return [...suspicions, ...[...causes].map(([cause, group]) => unanswered(round, cause, group, calls))];
  };
}

/** The webhooks that bear on what is examined. */
async function webhooksOf({ inventory, evidence, limits }: Round): Promise<Configured[]> {
  if (inventory.namespace)
    limits.push({ what: 'conversion webhooks', reason: 'their CRDs are in no namespace; run without -n' });
  const recordsOf = (kind: string): ObjectRecord[] => [...(inventory.current(kind)?.values() ?? [])];
  const found = await evidence.many('webhooks', WEBHOOK_CONFIGURATIONS.flatMap(recordsOf), admissionWebhooksOf);
  // A list of all CRDs is very large, so those that convert are read one by one.
  for (const crd of recordsOf(CRD).filter((record) => record.writers.converts && inventory.isExamined(record)))
    found.set(crd, (await evidence.one('webhooks', crd, conversionWebhooksOf)) ?? []);
  const own = recordsOf(NAMESPACE).find(({ name }) => name === inventory.namespace);
  const labels = own && (await evidence.one('labels', own, ({ metadata }) => metadata.labels));
  return [...found]
    .flatMap(([record, webhooks]) => webhooks.map((webhook) => ({ ...webhook, record })))
    .filter(({ namespaceSelector }) => !labels || matchesLabels(parseLabels(namespaceSelector), labels));
}

async function unserved(round: Round, cause: string, service: ServicePort, group: Some<Configured>) {
  const { reader, inventory, evidence, now, loopSpan } = round;
  const read = () => outageOf(reader, (name) => inventory.kind(name), service);
  const title = serviceTitle(service);
  // An outage is looked at again in each round, so that none is reported after its end.
  const outage =
    (await evidence.read(title, cause, SERVICE_AGE, read)) && (await evidence.read(title, `${cause} again`, 0, read));
  if (!outage) return undefined;
  const seen = evidence.seenSince(cause, now);
  const since = Math.min(seen, Math.max(outage.changedAt, ...group.map(({ record }) => writtenAt(record))));
  // When a Service went is not known, and an uninstallation may be about to delete the webhook too.
  const isDue = now - since >= PATIENCE && (outage.changedAt > 0 || now - seen >= loopSpan / 2);
  const age = outage.changedAt > 0 ? span(now - since) : `at least ${span(now - seen)}`;
  return {
    ...subjectOf(group),
    cause,
    since,
    isDue,
    message: `for ${age}, nothing has been behind ${namesOf(group)}: ${title} ${outage.problem}. ${effectOf(group)}`,
    remedy: `Bring back the Pods and the Service. If they were removed on purpose, remove the webhook too`,
  };
}

function unanswered({ evidence, now }: Round, cause: string, group: Some<Configured>, calls: CallHistory): Suspicion {
  const failed = [...new Set(group.map(({ name }) => name))].reduce((sum, name) => sum + calls.failed(name), 0);
  return {
    ...subjectOf(group),
    cause,
    since: evidence.seenSince(cause, now),
    isDue: true,
    message: `the API server's last ${count(failed, 'call')} of ${namesOf(group)} failed. ${effectOf(group)}`,
    remedy: 'Check its address, its caBundle and the network. A write with --dry-run=server shows the error',
  };
}

function subjectOf(group: Some<Configured>) {
  return {
    finding: 'failing',
    ...about([...new Set(group.map(({ record }) => record))] as Some<ObjectRecord>),
  } as const;
}

function namesOf(group: readonly Configured[]): string {
  const names = new Set(group.map(({ name }) => name || 'for conversion'));
  return `the webhook${names.size > 1 ? 's' : ''} ${some(names)}`;
}

function effectOf(group: readonly Configured[]): string {
  const guards = (blocks: boolean): string =>
    some(
      group.flatMap((it) => (it.blocks === blocks ? it.guards : [])),
      5,
    );
  const [blocked, skipped] = [guards(true), guards(false)];
  return [blocked && `That blocks ${blocked}`, skipped && `It is skipped for ${skipped}`].filter(Boolean).join('. ');
}
