import type { Webhook } from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import { Cluster } from '../../api/cluster.ts';
import { ExtensionConfig } from '../../api/extension-config.ts';
import { defineKindWebhook } from '../../core/webhooks/define-kind-webhook.ts';
import { clusterProblems } from '../../core/webhooks/problems.ts';
import { extensionProblems } from '../extensions/controller.ts';
import { classDeletionProblems, classProblems } from './cluster-class.ts';
import { defaultTopology, topologyProblems } from './cluster.ts';

/** The Cluster's webhook is here and not in core, since a kind has only one. */
export const topologyWebhooks: readonly Webhook[] = [
  defineKindWebhook(Cluster, {
    defaults: (draft, _, request) => defaultTopology(draft, request),
    problems: async (cluster, request) => [
      ...clusterProblems(cluster, request.old),
      ...(await topologyProblems(cluster, request)),
    ],
  }),
  defineKindWebhook(ClusterClass, { problems: classProblems, deletionProblems: classDeletionProblems }),
  defineKindWebhook(ExtensionConfig, { problems: extensionProblems }),
];
