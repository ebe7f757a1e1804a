import { z } from 'zod';
import { count, text, time } from '../../api/parts.ts';

const schema = z.object({ machine: text, timestamp: time, retryCount: count });

/** A remediation. The control plane carries it in an annotation until the replacement is made, and that from then on. */
export type RemediationRecord = Readonly<z.infer<typeof schema>>;

/** `undefined` for any text that is no record. */
export function parseRecord(annotation: string | undefined): RemediationRecord | undefined {
  try {
    return annotation === undefined ? undefined : schema.safeParse(JSON.parse(annotation)).data;
  } catch {
    return undefined;
  }
}
