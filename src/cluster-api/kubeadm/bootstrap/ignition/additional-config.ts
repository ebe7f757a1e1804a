// Reads the Container Linux Config in `ignition.containerLinuxConfig.additionalConfig`.

import { parseAllDocuments, visit } from 'yaml';
import type { z } from 'zod';
import type { KubeadmConfigSpec } from '../../../api/kubeadm-config.ts';
import { messageOf } from '../../../core/common/error-message.ts';
import { type Clc, clcSchema } from './clc-schema.ts';
import { clcWarnings } from './clc-warnings.ts';

const PATH = 'ignition.containerLinuxConfig.additionalConfig';
/** The lines go into a condition's message, whose length is limited. */
const MAX_LINES = 10;
const SHAPES: Readonly<Record<string, string>> = { object: 'a map', array: 'a list' };

/** Each entry of the two lists starts with its path in the spec. */
interface AdditionalConfig {
  /** Empty if there are problems. */
  readonly config: Clc;
  readonly problems: string[];
  /** The keys that a Container Linux Config does not have. With `strict` they are problems instead. */
  readonly unknown: string[];
}

/** Leaves scalars as text, and drops nulls, which mean the same as no value. */
function parseYaml(text: string): unknown {
  const documents = parseAllDocuments(text, {
    schema: 'failsafe',
    customTags: ['null', 'binary'],
    merge: true,
    logLevel: 'error',
  });
  const endsWithBreak = text.includes('\n', text.trimEnd().length);
  const values = documents.map((document) => {
    // The rest of the message quotes the text, which may hold a password.
    if (document.errors[0]) throw new Error(document.errors[0].message.replace(/:?\n.*/s, ''));
    // The library ends a block with a line break even where the text ends without one.
    visit(document, {
      Scalar(_, node) {
        const isCut = node.type === 'BLOCK_LITERAL' && node.range?.[1] === text.length && !endsWithBreak;
        if (isCut && typeof node.value === 'string') node.value = node.value.replace(/\n$/, '');
      },
    });
    return withoutNulls(document.toJS());
  });
  if (values.slice(1).some((value) => value !== undefined)) throw new Error('it must be one document');
  return values[0];
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isMap(value)) return value ?? undefined;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

/** The paths that the schema has dropped from its input. */
function droppedKeys(given: unknown, parsed: unknown, path: string): string[] {
  if (Array.isArray(given) && Array.isArray(parsed))
    return given.flatMap((item, index) => droppedKeys(item, parsed[index], `${path}[${index}]`));
  if (!isMap(given) || !isMap(parsed)) return [];
  return Object.entries(given).flatMap(([key, item]) => {
    const place = path ? `${path}.${key}` : key;
    return Object.hasOwn(parsed, key) ? droppedKeys(item, parsed[key], place) : place;
  });
}

function wordingOf(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_value') return `must be ${issue.values.filter(Boolean).join(' or ')}`;
  return `must be ${(issue.code === 'invalid_type' && SHAPES[issue.expected]) || 'text'}`;
}

function describe({ path, message }: z.core.$ZodIssue): string {
  const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return `${place.slice(1) || 'it'} ${message}`;
}

export function additionalConfigOf({ ignition }: KubeadmConfigSpec): AdditionalConfig {
  const { additionalConfig = '', strict = false } = ignition?.containerLinuxConfig ?? {};
  const placed = (lines: string[]) => lines.map((line) => `${PATH}: ${line}`);
  const failed = (problems: string[]) => ({ config: {}, problems: placed(problems.slice(0, MAX_LINES)), unknown: [] });
  let given: unknown;
  try {
    given = parseYaml(additionalConfig) ?? {};
  } catch (error) {
    return failed([`its YAML cannot be read: ${messageOf(error)}`]);
  }
  const { data: config, error } = clcSchema.safeParse(given, { error: wordingOf });
  if (error) return failed(error.issues.map(describe));
  const unknown = droppedKeys(given, config, '');
  const warnings = strict ? [...unknown.map((key) => `${key} is not a known key`), ...clcWarnings(config)] : [];
  if (warnings.length > 0) return failed(warnings.map((warning) => `${warning} (strict is set)`));
  return { config, problems: [], unknown: placed(unknown.slice(0, MAX_LINES)) };
}
