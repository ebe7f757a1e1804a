import type { OlderVersion } from 'evenkeel';
import { IPAddressClaim } from '../api/ipam.ts';
import { LABEL } from '../api/names.ts';
import { CONVERSION_DATA } from './conversion-data.ts';
import { olderVersion } from './older-version.ts';
import { CONDITIONS } from './shared-moves.ts';
import { table } from './table.ts';

/** It is "false" on a claim that has the cluster's label only because of the conversion. */
const LABEL_WAS_SET = 'conversion.cluster.x-k8s.io/cluster-name-label-set';

const { 'v1beta2.conditions': _, ...ONLY_OLD_CONDITIONS } = CONDITIONS;
const claim = olderVersion(IPAddressClaim, {
  spec: table({}, ['clusterName']),
  status: table(ONLY_OLD_CONDITIONS, ['conditions']),
});

/** At v1alpha1, a claim names its Cluster in a label. */
export const CLAIM_V1ALPHA1: OlderVersion<unknown, IPAddressClaim['spec'], object> = {
  ...claim,
  toCurrent(given) {
    const { spec, ...result } = claim.toCurrent(given);
    const { labels, annotations } = given.metadata;
    // A claim that has only the label at v1beta2 must not gain the field, which cannot be changed.
    const isOnlyLabel = annotations?.[CONVERSION_DATA] !== undefined && !spec?.clusterName;
    return {
      ...result,
      spec: spec && { ...spec, clusterName: (!isOnlyLabel && labels?.[LABEL.clusterName]) || undefined },
      labels: annotations?.[LABEL_WAS_SET] === 'false' ? { [LABEL.clusterName]: undefined } : {},
      annotations: { ...result.annotations, [LABEL_WAS_SET]: undefined },
    };
  },
  fromCurrent(given) {
    const result = claim.fromCurrent(given);
    const { clusterName } = given.spec;
    if (!clusterName) return result;
    const wasSet = given.metadata.labels?.[LABEL.clusterName] !== undefined;
    return {
      ...result,
      labels: { [LABEL.clusterName]: clusterName },
      annotations: { ...result.annotations, [LABEL_WAS_SET]: wasSet ? undefined : 'false' },
    };
  },
};
