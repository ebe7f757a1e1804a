import { formatSize } from '../model/text.ts';
import type { Http } from './http.ts';
import { pathOf, purposeOf, type QueryParameters, type Target } from './target.ts';

/** Reads a container's log as it is now. It throws once that exceeds `maxBytes`, since a part would pass for the whole. */
export function readLog(
  http: Http,
  pod: Target,
  query: QueryParameters,
  { maxBytes, signal }: { maxBytes: number; signal: AbortSignal },
): Promise<string> {
  const target = { ...pod, subresource: 'log' };
  const purpose = purposeOf('get', target);
  return http.exchange(
    { method: 'GET', path: pathOf(target, query), headers: {}, purpose, signal },
    async ({ body }) => {
      let [text, size] = ['', 0];
      for await (const chunk of body) {
        text += chunk;
        size += Buffer.byteLength(chunk);
        if (size <= maxBytes) continue;
        const remedy = 'pass "tailLines" or "since", or raise "maxBytes"';
        throw new Error(`cannot ${http.located(purpose).action}: it has over ${formatSize(maxBytes)}; ${remedy}`);
      }
      return text;
    },
  );
}
