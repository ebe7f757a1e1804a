import { z } from 'zod';
import { count, text, time } from '../../api/parts.ts';

const schema = z.object({ machine: text, timestamp: time, retryCount: count });

/**
 * The record of a remediation. It is an annotation on the control plane until the replacement exists, and then on that
 * Machine.
 */
export type RemediationRecord = Readonly<z.infer<typeof schema>>;

/** Parses the annotation. Returns undefined if it is absent or invalid. */
export function parseRecord(annotation: string | undefined): RemediationRecord | undefined {
  try {
    return annotation === undefined ? undefined : schema.safeParse(JSON.parse(annotation)).data;
  } catch {
    return undefined;
  }
}
