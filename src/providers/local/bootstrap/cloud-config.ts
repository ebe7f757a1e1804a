import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { z } from 'zod';
import { invalidData } from '../host-error.ts';

/** The instance metadata that cloud-init would have for a host. */
export interface Instance {
  readonly name: string;
  readonly address: string;
  readonly providerID: string;
}

/** The part of the bootstrap data that can be applied without running any command. */
export type CloudConfig = Readonly<ReturnType<typeof readCloudConfig>>;

const MAX_FILE = 16 * 2 ** 20;
const File = z.looseObject({
  path: z.string().regex(/^[^\0]+$/),
  content: z.string().default(''),
  encoding: z
    .string()
    .regex(/^(?:(?:gz|gzip)(?:\+(?:b64|base64))?|b64|base64|text\/plain)$/i)
    .optional(),
  append: z.boolean().optional(),
});
const Data = z.looseObject({ write_files: z.array(File).nullish(), runcmd: z.array(z.unknown()).nullish() });
/** A raw block, a variable, or the start of any other tag. */
const JINJA = /\{% *raw *%\}([^]*?)\{% *endraw *%\}|\{\{ *([\w.]+) *\}\}|\{[{%#]/g;
const KUBEADM = /^kubeadm (?:init|join) --config /;

export function readCloudConfig(text: string, instance: Instance) {
  const [, jinja] =
    /^(## *template: *jinja\s*\n)?#cloud-config\b/.exec(text) ?? refuse('it does not begin with #cloud-config');
  const unknown = new Set<string>();
  const parsed = Data.safeParse(parseYaml(jinja ? render(text, instance, unknown) : text, 'the bootstrap data') ?? {});
  if (!parsed.success) refuse(`${parsed.error.issues[0]?.path.join('.') || 'its top level'} is malformed`);
  const { write_files: entries, runcmd, ...rest } = parsed.data;

  // By absolute path, with no `..` left in it.
  const files = new Map<string, Buffer>();
  for (const entry of entries ?? []) {
    const path = posix.resolve('/', entry.path);
    const earlier = entry.append && files.get(path);
    files.set(path, earlier ? Buffer.concat([earlier, contentOf(entry)]) : contentOf(entry));
  }
  const commands = runcmd?.filter((command) => typeof command !== 'string' || !KUBEADM.test(command)).length ?? 0;
  // Describes what is not applied. It never quotes a command, which may hold a secret.
  const skipped = [
    ...(commands > 0 ? [`${commands} shell command${commands === 1 ? '' : 's'} in runcmd`] : []),
    ...Object.keys(rest).filter((key) => rest[key] !== null),
    ...unknown,
  ];
  return { files, skipped };
}

/** Parses YAML, and hides the parser's error, which would quote text that holds private keys. */
export function parseYaml(text: string, what: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    throw invalidData(`${what} is not valid YAML; fix the bootstrap config, and replace the Machine`);
  }
}

function refuse(problem: string): never {
  throw invalidData(
    `the bootstrap data is not cloud-init's: ${problem}; use a KubeadmConfig in the format cloud-config`,
  );
}

/** Fills in the Jinja variables that describe the host. Other Jinja features are not supported. */
function render(text: string, { name, address, providerID }: Instance, unknown: Set<string>): string {
  const values = new Map(
    Object.entries({
      hostname: name,
      local_hostname: name,
      instance_id: name,
      local_ipv4: address,
      provider_id: providerID,
    }),
  );
  return text.replaceAll(JINJA, (whole, raw: string | undefined, variable: string | undefined) => {
    if (raw !== undefined) return raw;
    if (variable === undefined) {
      unknown.add('Jinja other than variables and raw blocks');
      return whole;
    }
    const value = values.get(variable.replace(/^(?:ds\.meta_data|v1)\./, ''));
    if (value === undefined) unknown.add(`the template variable ${variable}`);
    return value ?? whole;
  });
}

function contentOf({ path, content, encoding = '' }: z.infer<typeof File>): Buffer {
  const bytes = Buffer.from(content, encoding.endsWith('64') ? 'base64' : 'utf8');
  try {
    return /^gz/i.test(encoding) ? gunzipSync(bytes, { maxOutputLength: MAX_FILE }) : bytes;
  } catch {
    throw invalidData(`the file ${path} is not gzip, or has more than 16 MiB; fix its content or its encoding`);
  }
}
