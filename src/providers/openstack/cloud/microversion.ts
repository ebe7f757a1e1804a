import { z } from 'zod';
import { CloudError } from './error.ts';

/** The oldest Nova microversion that is used, 2.53. It can set a server's tags in the create call. */
const OLDEST = 53;
/**
 * The newest Nova microversion that is used, 2.60. It allows multi-attach volumes. Later ones change responses that the
 * client reads.
 */
const NEWEST = 60;

const versionDocument = z.object({ version: z.object({ min_version: z.string(), version: z.string() }) });

/** The newest of Nova's microversions that both sides speak. Where the document is hidden, our oldest is tried. */
export function chooseMicroversion(document: unknown): string {
  const range = versionDocument.safeParse(document).data?.version;
  if (!range) return `2.${OLDEST}`;
  const minor = (version: string): number => Number(/^2\.(\d+)$/.exec(version)?.[1] ?? 0);
  const [min, max] = [minor(range.min_version), minor(range.version)];
  if (max >= OLDEST && min <= NEWEST) return `2.${Math.min(max, NEWEST)}`;
  const text = `Nova speaks the microversions 2.${min} to 2.${max}, and one from 2.${OLDEST} to 2.${NEWEST} is needed`;
  throw new CloudError('unsupported', text);
}
