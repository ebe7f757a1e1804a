// Resolves the references in a spec: the Secrets of files and passwords, and the control plane's version in templates.

import { isUtf8 } from 'node:buffer';
import type { Context } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { withV } from '../../api/version.ts';
import { getExternal, viewOrWait } from '../../core/contract/external.ts';
import { isName } from '../../core/contract/resolve.ts';
import { controlPlaneFacts } from '../../core/contract/roles.ts';
import { parseTemplate, TemplateError } from '../../go-template/index.ts';
import { isBase64 } from '../webhooks/ignition.ts';
import type { File } from './cloud-init.ts';
import type { ConfigScope } from './scope.ts';

/** The spec's files and users, with their text in place. It parks the key while a source is missing. */
export async function resolveSources(ctx: Context, scope: ConfigScope) {
  const { spec = {} } = scope.config;
  const [files, users] = [[...(spec.files ?? [])], [...(spec.users ?? [])]];
  for (const [index, given] of files.entries()) {
    const path = `spec.files[${index}]`;
    const file = given.contentFrom ? holding(given, await read(ctx, `${path}.contentFrom`, given.contentFrom)) : given;
    if (spec.format === 'ignition' && file.encoding && !isBase64(file.content ?? ''))
      ctx.wait(`${path}.contentFrom: the Secret's value must be base64, as the encoding says`, { retry: false });
    files[index] = file.contentFormat === 'Template' ? await expand(ctx, scope, path, file) : file;
  }
  for (const [index, user] of users.entries()) {
    if (!user.passwdFrom) continue;
    const hash = await read(ctx, `spec.users[${index}].passwdFrom`, user.passwdFrom);
    users[index] = { ...user, passwd: hash.toString().trim() };
  }
  return { files, users };
}

async function read(ctx: Context, path: string, { secret }: NonNullable<File['contentFrom']>): Promise<Buffer> {
  const { name, key } = secret;
  const data = isName(name) ? await ctx.get(Secret, name, { select: (found) => found.data ?? {} }) : undefined;
  if (!data) ctx.wait(`${path}: Secret ${name} does not exist; create it`, { retry: false });
  if (!Object.hasOwn(data, key)) ctx.wait(`${path}: Secret ${name} has no key ${key}; add it`, { retry: false });
  return Buffer.from(data[key] ?? '', 'base64');
}

/** YAML holds only text, so other bytes travel in base64. */
function holding(file: File, bytes: Buffer): File {
  if (isUtf8(bytes)) return { ...file, content: bytes.toString() };
  return { ...file, content: bytes.toString('base64'), encoding: file.encoding === 'gzip' ? 'gzip+base64' : 'base64' };
}

async function expand(ctx: Context, { owner, cluster }: ConfigScope, path: string, file: File): Promise<File> {
  const refuse = (rule: string) => ctx.wait(`${path}: a Template ${rule}`, { retry: false });
  if (file.encoding) refuse('must be plain text; remove its encoding or its contentFormat');
  const controlPlane =
    cluster.controlPlaneRef && viewOrWait(await getExternal(ctx, cluster.controlPlaneRef, controlPlaneFacts));
  const version = controlPlane?.wanted ?? owner.version;
  const data = version ? { controlPlane: { version: withV(version) } } : {};
  try {
    return { ...file, content: file.content && parseTemplate(file.content).render(data) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    // The reason may quote the template, which must not leave its Secret.
    const reason = file.contentFrom ? `line ${error.line}` : error.message;
    return refuse(`must be a Go template, but fails at ${reason}; for Jinja, set contentFormat to Raw`);
  }
}
