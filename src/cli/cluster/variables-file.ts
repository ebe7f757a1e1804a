import { parse } from 'yaml';
import { readText } from '../../client/node/read-text.ts';
import { UsageError } from '../../model/errors.ts';
import { isRecord, type JsonObject } from '../../model/json.ts';
import { parseDocument } from '../../model/yaml/parse.ts';

/** The variables in clusterctl's configuration file: its top-level scalars, whose names may be in lower case. */
export async function readVariables(file: string): Promise<Record<string, string>> {
  const text = await readText(file);
  const checked = parseDocument(text, file)?.value ?? {};
  if (!isRecord(checked)) throw new UsageError(`${file}: it is not a map; write each variable as NAME: value`);
  // Each value is taken as it is written, so that `1.30` does not become `1.3`.
  const written = (parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' }) ?? {}) as JsonObject;
  return Object.fromEntries(
    Object.entries(written).flatMap(([name, value]) =>
      typeof value === 'string' ? [name, name.toUpperCase()].map((each) => [each, value]) : [],
    ),
  );
}
