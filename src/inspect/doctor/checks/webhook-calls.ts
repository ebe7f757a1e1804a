import { hasCode } from '../../../client/api-error.ts';
import type { Reader } from '../observe/reader.ts';
import type { Round } from './check.ts';

/** What one API server has counted since its start. */
export interface CallCounts {
  /** Tells the servers behind one address apart. */
  readonly process: string;
  /** By the webhook's name. */
  readonly failed: ReadonlyMap<string, number>;
  readonly answered: ReadonlyMap<string, number>;
}

/** The metrics have some MiB. They are read in every second round only while calls fail. */
const [WHILE_FAILING, OTHERWISE] = [12_000, 300_000];
const SAMPLE = /^apiserver_admission_webhook_(rejection_count|fail_open_count|request_total)\{(.*)\} (\S+)$/;

/** Reads the API server's metrics. They are the only witness of a webhook whose address or certificate is wrong. */
function readCallCounts({ http }: Reader): Promise<CallCounts> {
  const purpose = { action: "get the API server's metrics" };
  return http.exchange(
    { method: 'GET', path: '/metrics', headers: { accept: 'text/plain' }, purpose },
    async ({ body }) => {
      const lines: string[] = [];
      let rest = '';
      for await (const chunk of body) {
        const parts = (rest + chunk).split('\n');
        rest = parts.pop() ?? '';
        lines.push(...parts.filter((line) => SAMPLE.test(line) || line.startsWith('process_start_time_seconds ')));
      }
      return callCountsOf(lines);
    },
  );
}

export function callCountsOf(lines: readonly string[]): CallCounts {
  const [failed, all] = [new Map<string, number>(), new Map<string, number>()];
  for (const line of lines) {
    const [, metric, labels = '', value] = SAMPLE.exec(line) ?? [];
    const name = /(?:^|,)name="([^"]*)"/.exec(labels)?.[1];
    const isFailure = metric === 'fail_open_count' || labels.includes('error_type="calling_webhook_error"');
    const counts = metric === 'request_total' ? all : isFailure && failed;
    if (name && counts) counts.set(name, (counts.get(name) ?? 0) + Number(value));
  }
  const answered = new Map([...all].map(([name, count]) => [name, count - (failed.get(name) ?? 0)]));
  return { process: lines.find((line) => line.startsWith('process_')) ?? '', failed, answered };
}

/** How many calls failed, if some did between each two readings and none was answered. Otherwise 0. */
export function failedCalls(readings: readonly CallCounts[], name: string): number {
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last || readings.length < 3 || readings.some(({ process }) => process !== first.process)) return 0;
  const failed = readings.map((reading) => reading.failed.get(name) ?? 0);
  const keepsFailing = failed.every((count, index) => index === 0 || count > (failed[index - 1] ?? 0));
  const wasAnswered = (last.answered.get(name) ?? 0) > (first.answered.get(name) ?? 0);
  return keepsFailing && !wasAnswered ? (failed.at(-1) ?? 0) - (failed[0] ?? 0) : 0;
}

/** The latest three readings of the server's counts. */
export class CallHistory {
  #readings: CallCounts[] = [];

  async update({ reader, evidence, limits }: Round, names: readonly string[]): Promise<void> {
    const [last, earlier] = this.#readings.toReversed();
    const isFailing = names.some((name) => (last?.failed.get(name) ?? 0) > (earlier?.failed.get(name) ?? 0));
    const reading = await evidence.read('/metrics', 'metrics', isFailing ? WHILE_FAILING : OTHERWISE, () =>
      readCallCounts(reader).catch((error: unknown) =>
        hasCode(error, 403, 404) ? error.message : Promise.reject(error),
      ),
    );
    // Few accounts may read the metrics, and the webhooks' Services have been examined without them.
    if (typeof reading === 'string') limits.push({ what: 'the calls of webhooks', reason: reading });
    else if (reading && reading !== this.#readings.at(-1)) this.#readings = [...this.#readings.slice(-2), reading];
  }

  failed(name: string): number {
    return failedCalls(this.#readings, name);
  }
}
