import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumn, PAUSED_COLUMN } from './columns.ts';
import { clusterConfiguration, initConfiguration, joinConfiguration } from './kubeadm-settings.ts';
import { KUBEADM, objectMeta, observed } from './parts.ts';
import { fields, optional, text, texts } from './schema.ts';

/** kubeadm's default. */
export const CERTIFICATES_DIR = '/etc/kubernetes/pki';

const BOOTSTRAP = { ...KUBEADM, apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta2' } as const;

const source = fields({ secret: fields({ name: text, key: text }) });

const file = fields(
  { path: text },
  {
    content: text,
    contentFrom: source,
    contentFormat: z.enum(['Raw', 'Template']),
    encoding: z.enum(['base64', 'gzip', 'gzip+base64']),
    append: z.boolean(),
    owner: text,
    permissions: text,
  },
);

const user = fields(
  { name: text },
  {
    gecos: text,
    groups: text,
    homeDir: text,
    inactive: z.boolean(),
    lockPassword: z.boolean(),
    passwd: text,
    passwdFrom: source,
    primaryGroup: text,
    shell: text,
    sshAuthorizedKeys: texts,
    sudo: text,
  },
);

/** A name, or the GUID of a GPT type. */
const partitionType = z
  .string()
  .regex(/^(?:Linux(?:Swap|RAID|Extended)?|LVM|Fat32|NTFS|[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12})$/);

const partition = fields(
  { device: text },
  {
    layout: z.boolean(),
    diskLayout: z.array(fields({ percentage: z.int32().min(1).max(100) }, { partitionType })),
    overwrite: z.boolean(),
    tableType: z.enum(['mbr', 'gpt']),
  },
);

const filesystem = fields(
  { device: text, filesystem: text },
  { label: text, partition: text, overwrite: z.boolean(), replaceFS: text, extraOpts: texts },
);

export const kubeadmConfigSpec = optional({
  clusterConfiguration,
  initConfiguration,
  joinConfiguration,
  files: z.array(file),
  users: z.array(user),
  diskSetup: optional({ partitions: z.array(partition), filesystems: z.array(filesystem) }),
  mounts: z.array(texts),
  ntp: optional({ enabled: z.boolean(), servers: texts }),
  bootCommands: texts,
  preKubeadmCommands: texts,
  postKubeadmCommands: texts,
  verbosity: z.int32(),
  format: z.enum(['cloud-config', 'ignition']),
  ignition: optional({ containerLinuxConfig: optional({ additionalConfig: text, strict: z.boolean() }) }),
});
export type KubeadmConfigSpec = Frozen<z.infer<typeof kubeadmConfigSpec>>;
export type ClusterConfiguration = NonNullable<KubeadmConfigSpec['clusterConfiguration']>;

/** How one Machine, or each of a MachinePool, runs kubeadm. It is turned into data for cloud-init or Ignition. */
export const KubeadmConfig = defineResource({
  ...BOOTSTRAP,
  kind: 'KubeadmConfig',
  // As upstream, it may have no spec. A default of `{}` could not be moved to upstream's CRD, which refuses that.
  spec: kubeadmConfigSpec.optional(),
  status: optional({ ...observed, dataSecretName: text, initialization: optional({ dataSecretCreated: z.boolean() }) }),
  columns: [
    conditionColumn('Ready'),
    PAUSED_COLUMN,
    { name: 'Data secret created', jsonPath: '.status.initialization.dataSecretCreated' },
  ],
});
export type KubeadmConfig = ObjectOf<typeof KubeadmConfig>;

/** What a MachineSet makes each KubeadmConfig from. */
export const KubeadmConfigTemplate = defineResource({
  ...BOOTSTRAP,
  kind: 'KubeadmConfigTemplate',
  spec: fields({ template: optional({ metadata: objectMeta, spec: kubeadmConfigSpec }) }).optional(),
});
export type KubeadmConfigTemplate = ObjectOf<typeof KubeadmConfigTemplate>;
