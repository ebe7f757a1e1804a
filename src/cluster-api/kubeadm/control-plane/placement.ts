// Where a Machine is added, and which is taken away.

import { ANNOTATION } from '../../api/names.ts';
import { type ControlPlaneState, isBeingDeleted, isHealthy, isOutdated, type MachineState, ranked } from './state.ts';

function countIn(machineStates: readonly MachineState[], domain: string | undefined): number {
  return machineStates.filter(({ failureDomain }) => failureDomain === domain).length;
}

/** The failure domain with the fewest up-to-date Machines, and then with the fewest of all. */
export function domainForNew(machineStates: readonly MachineState[], domains: readonly string[]): string | undefined {
  const staying = machineStates.filter((machineState) => !isOutdated(machineState) && !isBeingDeleted(machineState));
  const all = domains.map((name) => ({ name }));
  return ranked(all, ({ name }) => [countIn(staying, name), countIn(machineStates, name)])[0]?.name;
}

/**
 * Chooses the Machine to delete: annotated ones first, then outdated ones, then the oldest in the fullest failure
 * domain.
 */
export function selectMachineForScaleDown(state: ControlPlaneState, domains: readonly string[]) {
  const { machineStates } = state;
  const isOffered = ({ annotations }: MachineState): boolean => ANNOTATION.deleteMachine in annotations;
  const outdated = machineStates.filter(isOutdated);
  const candidates =
    [
      outdated.filter(isOffered),
      machineStates.filter(isOffered),
      outdated.filter((machineState) => !isHealthy(machineState, state)),
      outdated,
    ].find(({ length }) => length > 0) ?? machineStates;
  return ranked(candidates, ({ failureDomain, created }) =>
    failureDomain !== undefined && domains.includes(failureDomain)
      ? [1, -countIn(candidates, failureDomain), -countIn(machineStates, failureDomain), created]
      : [0, 0, 0, created],
  )[0];
}
