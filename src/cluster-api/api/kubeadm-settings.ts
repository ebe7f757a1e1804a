// The schemas of kubeadm's configuration as the CRDs hold it. kubeadm-file.ts converts it to kubeadm's own format.

import { z } from 'zod';
import { count, countOrPercent, fields, optional, text, textMap, texts, time } from './schema.ts';

const args = z.array(fields({ name: text, value: z.string() }));
const keyIn = fields({ key: z.string() }, { name: z.string(), optional: z.boolean() });

const variable = fields(
  { name: z.string() },
  {
    value: z.string(),
    valueFrom: optional({
      configMapKeyRef: keyIn,
      secretKeyRef: keyIn,
      fieldRef: fields({ fieldPath: z.string() }, { apiVersion: z.string() }),
      fileKeyRef: fields({ key: z.string(), path: z.string(), volumeName: z.string() }, { optional: z.boolean() }),
      resourceFieldRef: fields({ resource: z.string() }, { containerName: z.string(), divisor: countOrPercent }),
    }),
  },
);

const program = { extraArgs: args, extraEnvs: z.array(variable) };
const image = { imageRepository: text, imageTag: text };
const component = {
  ...program,
  extraVolumes: z.array(
    fields({ name: text, hostPath: text, mountPath: text }, { pathType: z.string(), readOnly: z.boolean() }),
  ),
};

export const clusterConfiguration = optional({
  apiServer: optional({ ...component, certSANs: texts }),
  controllerManager: optional(component),
  scheduler: optional(component),
  etcd: optional({
    local: optional({ ...program, ...image, dataDir: text, peerCertSANs: texts, serverCertSANs: texts }),
    external: fields({ endpoints: texts, caFile: text, certFile: text, keyFile: text }),
  }),
  dns: optional(image),
  controlPlaneEndpoint: text,
  certificatesDir: text,
  caCertificateValidityPeriodDays: z.int32().min(1).max(36_500),
  certificateValidityPeriodDays: z.int32().min(1).max(1095),
  encryptionAlgorithm: z.enum(['ECDSA-P256', 'ECDSA-P384', 'RSA-2048', 'RSA-3072', 'RSA-4096']),
  featureGates: z.record(z.string(), z.boolean()),
  imageRepository: text,
});

const localAPIEndpoint = optional({ advertiseAddress: text, bindPort: z.int32().min(1) });

const node = {
  nodeRegistration: optional({
    name: text,
    criSocket: text,
    ignorePreflightErrors: texts,
    imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
    imagePullSerial: z.boolean(),
    kubeletExtraArgs: args,
    taints: z.array(fields({ key: z.string(), effect: z.string() }, { value: z.string(), timeAdded: time })),
  }),
  patches: optional({ directory: text }),
  skipPhases: texts,
  timeouts: optional({
    controlPlaneComponentHealthCheckSeconds: count,
    discoverySeconds: count,
    etcdAPICallSeconds: count,
    kubeletHealthCheckSeconds: count,
    kubernetesAPICallSeconds: count,
    tlsBootstrapSeconds: count,
  }),
};

export const initConfiguration = optional({
  ...node,
  localAPIEndpoint,
  bootstrapTokens: z.array(
    fields({ token: text }, { description: text, expires: time, ttlSeconds: count, groups: texts, usages: texts }),
  ),
});

const kubeConfig = fields(
  {
    user: optional({
      authProvider: fields({ name: text }, { config: textMap }),
      exec: fields(
        { command: text },
        {
          apiVersion: text,
          args: texts,
          env: z.array(fields({ name: text, value: text })),
          provideClusterInfo: z.boolean(),
        },
      ),
    }),
  },
  {
    cluster: optional({
      server: text,
      certificateAuthorityData: text,
      insecureSkipTLSVerify: z.boolean(),
      proxyURL: text,
      tlsServerName: text,
    }),
  },
);

export const joinConfiguration = optional({
  ...node,
  caCertPath: text,
  controlPlane: optional({ localAPIEndpoint }),
  discovery: optional({
    bootstrapToken: optional({
      token: text,
      apiServerEndpoint: text,
      caCertHashes: texts,
      unsafeSkipCAVerification: z.boolean(),
    }),
    file: fields({ kubeConfigPath: text }, { kubeConfig }),
    tlsBootstrapToken: text,
  }),
});
