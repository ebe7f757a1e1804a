// Reads a cluster template, and fills in its variables.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { isNamespace } from '../../client/kubeconfig/choose.ts';
import { createFetch } from '../../client/node/outside-fetch.ts';
import { readText } from '../../client/node/read-text.ts';
import {
  MissingVariablesError,
  substitute,
  type TemplateVariable,
  type Variables,
  variablesOf,
} from '../../cluster-api/clusterctl/variables.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { type ManifestObject, parseManifests } from '../../model/yaml/objects.ts';
import { readVariables } from './variables-file.ts';

export interface TemplateFlags {
  readonly from: string;
  readonly config?: string;
  readonly kubernetesVersion?: string;
  readonly members?: number;
  readonly workers?: number;
}

/** A template's text, with the values that are known for its variables. */
export interface Template {
  readonly source: string;
  readonly text: string;
  readonly values: Variables;
}

const DOWNLOAD_TIMEOUT = 60_000;

/** Reads the template. A flag goes before the environment, and that before clusterctl's configuration file. */
export async function readTemplate(name: string, namespace: string, flags: TemplateFlags): Promise<Template> {
  if (name.length > 63 || !name.split('.').every(isNamespace))
    throw new UsageError(
      `${JSON.stringify(name)} cannot name a cluster; use at most 63 lower-case letters, digits, dots and dashes`,
    );
  if (!isNamespace(namespace)) throw new UsageError(`${JSON.stringify(namespace)} is not the name of a namespace`);
  const { from, config = defaultConfig(), kubernetesVersion: version, members, workers } = flags;
  if (version !== undefined && !/^v?\d+\.\d+\.\d+[-+\w.]*$/.test(version))
    throw new UsageError(`${JSON.stringify(version)} is not a whole version; write it like v1.34.3`);
  const given = {
    CLUSTER_NAME: name,
    NAMESPACE: namespace,
    KUBERNETES_VERSION: version?.replace(/^v?/, 'v'),
    CONTROL_PLANE_MACHINE_COUNT: members?.toString(),
    WORKER_MACHINE_COUNT: workers?.toString(),
  };
  const values = {
    CONTROL_PLANE_MACHINE_COUNT: '1',
    WORKER_MACHINE_COUNT: '0',
    ...(config === undefined ? {} : await readVariables(config)),
    ...process.env,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
  if (from === '-') return { source: '<stdin>', text: await readText('<stdin>', process.stdin), values };
  if (!/^https?:\/\//.test(from)) return { source: from, text: await readText(from), values };
  const { origin, pathname } = new URL(from);
  return { source: origin + pathname, text: await download(from, origin + pathname), values };
}

export function variablesIn({ source, text }: Template): TemplateVariable[] {
  return explained(source, () => variablesOf(text));
}

/** The template's objects, all in the namespace, but for those of a kind that is known to have none. */
export function objectsIn({ source, text, values }: Template): ManifestObject[] {
  const filled = explained(source, () => substitute(text, values));
  const objects = parseManifests(filled, `${source} (filled in)`);
  if (objects.length === 0) throw new UsageError(`${source}: it holds no object; name a cluster template`);
  return objects.map((object) =>
    CLUSTER_SCOPED.test(object.kind)
      ? object
      : { ...object, metadata: { ...object.metadata, namespace: values.NAMESPACE } },
  );
}

const CLUSTER_SCOPED =
  /^(?:Namespace|Node|PersistentVolume|ClusterRole(?:Binding)?|CustomResourceDefinition|APIService|\w+WebhookConfiguration|(?:Storage|Priority|Runtime|Ingress)Class|CSIDriver)$/;

function explained<T>(source: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof MissingVariablesError)
      throw new UsageError(`${source}: ${error.message}; set them in the environment, or in the file of --config`);
    throw error instanceof SyntaxError ? new UsageError(`${source}: ${error.message}`) : error;
  }
}

/** Where clusterctl looks for its configuration. */
function defaultConfig(): string | undefined {
  const folders = [
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'cluster-api'),
    join(homedir(), '.cluster-api'),
  ];
  return folders.map((folder) => join(folder, 'clusterctl.yaml')).find((file) => existsSync(file));
}

/** `source` is the URL without its credentials and query. */
async function download(url: string, source: string): Promise<string> {
  const { fetch, close } = createFetch();
  try {
    const reply = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT) });
    if (!reply.ok || !reply.body) throw new Error(`the server answered ${reply.status}`);
    if (reply.headers.get('content-type')?.startsWith('text/html')) throw new Error('this is a web page');
    return await readText(source, Readable.from(reply.body));
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`${source}: ${messageOf(error)}; give the URL of the raw file, or download it`);
  } finally {
    await close();
  }
}
