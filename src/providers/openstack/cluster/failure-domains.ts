import type { ClusterSpec } from '../api/cluster.ts';
import type { Zone } from '../cloud/index.ts';

/** A merge patch from the failure domains that are recorded to one for each zone that is available. */
export function failureDomainsOf(spec: ClusterSpec, zones: readonly Zone[], recorded: object = {}) {
  const { controlPlaneAvailabilityZones: chosen = [], controlPlaneOmitAvailabilityZone: omits } = spec;
  const entries: [string, { controlPlane: boolean } | null][] = Object.keys(recorded).map((name) => [name, null]);
  for (const { name, available } of zones)
    if (available) entries.push([name, { controlPlane: chosen.length > 0 ? chosen.includes(name) : !omits }]);
  return Object.fromEntries(entries);
}

/** Notes about ignored availability zones, for the Ready condition's message. */
export function ignoredZones(
  { controlPlaneAvailabilityZones: chosen = [] }: ClusterSpec,
  zones: readonly Zone[],
): string[] {
  return chosen
    .filter((name) => !zones.some((zone) => zone.available && zone.name === name))
    .map((name) => `spec.controlPlaneAvailabilityZones: ${name} has no effect, since no such zone is available`);
}
