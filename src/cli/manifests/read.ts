import { readText } from '../../client/node/read-text.ts';
import { UsageError } from '../../model/errors.ts';
import { parseDocument, parseDocuments } from '../../model/yaml/parse.ts';
import { type ManifestDocument, objectsOf } from '../../model/yaml/objects.ts';
import { filesOf } from './sources.ts';

export type { ManifestDocument };

const STDIN = '<stdin>';

/** The files were read, and hold no object. */
export class NoObjectsError extends UsageError {}

/**
 * Every object in these files and folders, in order; `-` is `stdin`. It gives all of them or a `UsageError`, so that
 * nothing is applied from input that is partly broken.
 */
export async function readManifests(
  sources: readonly string[],
  stdin: NodeJS.ReadableStream,
  onRead?: (source: string, text: string) => void,
): Promise<ManifestDocument[]> {
  if (sources.indexOf('-') !== sources.lastIndexOf('-')) {
    throw new UsageError('standard input can be read only once; give "-f -" once');
  }
  const found: ManifestDocument[][] = [];
  for (const source of sources) {
    for (const file of source === '-' ? [STDIN] : await filesOf(source)) {
      const text = await readText(file, source === '-' ? stdin : undefined);
      onRead?.(source, text);
      for (const document of parseDocuments(text, file)) found.push(objectsOf(document, file));
    }
  }
  const objects = found.flat();
  if (sources.length > 0 && objects.length === 0) {
    const names = sources.map((source) => (source === '-' ? STDIN : source)).join(', ');
    throw new NoObjectsError(`${names}: there is no object to apply; add one, or leave out -f`);
  }
  return objects;
}

/** The one YAML or JSON document of a file, or `undefined` if it is empty. Fails with a `UsageError`. */
export async function readConfig(file: string, onRead?: (source: string, text: string) => void): Promise<unknown> {
  const text = await readText(file);
  onRead?.(file, text);
  return parseDocument(text, file)?.value;
}
