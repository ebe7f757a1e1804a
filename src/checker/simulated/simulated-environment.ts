import { Simulation } from './world/simulation.ts';
import { Driver } from './world/driver.ts';
import { User } from '../clusters/user.ts';
import type { StartingState } from './world/prepare.ts';
import type { TrialEnvironment, ControllerUnderTest } from '../target.ts';
import { judgeForcedRun } from '../oracles/forced-run.ts';
import { injectFault } from './world/inject-fault.ts';
import { keyTitle } from './world/run-log.ts';

/** Presents one simulation to the checker. */
export function environmentOf(
  simulation: Simulation,
  driver: Driver,
  user: User,
  prepared: StartingState,
): TrialEnvironment {
  const { standIns } = prepared;
  return {
    time: driver,
    controller: controllerOf(simulation, driver),
    user,
    trace: simulation.trace,
    aliases: simulation.aliases,
    observed: {
      clusters: [...simulation.clusters.keys()],
      runsPods: typeof standIns === 'boolean' ? standIns : standIns.some(({ kind }) => kind === 'Pod'),
      keys: simulation.runs.keys,
      watches: simulation.watched,
      secrets: simulation.secrets.texts,
      warnings: simulation.warnings,
    },
    items: () => simulation.items,
    outsideState: () => simulation.outside?.state?.(),
    inject(fault) {
      driver.lastFault = simulation.timeline.now;
      injectFault(fault, simulation, user);
    },
    endFaults() {
      simulation.ticks = 0;
      simulation.standInTimers.holdSchedules();
    },
    resumeSchedules: () => simulation.standInTimers.resumeSchedules(),
    noteDeletion: (title) => simulation.hiddenWrites?.noteDeletion(title, simulation.timeline.now),
    staleDecisions: () => simulation.hiddenWrites,
    report(find) {
      try {
        if (simulation.problems.length === 0) simulation.problems.push(...find());
      } catch (error) {
        // This may be called during a write. Throwing here would give the error to the writer.
        simulation.failure ??= { error };
      }
    },
  };
}

function controllerOf(simulation: Simulation, time: Driver): ControllerUnderTest {
  const controller = {
    start: () => simulation.start(),
    crash: () => simulation.crash(),
    rerun: () => simulation.manager?.rerun(),
    findings: () => simulation.findings,
    stalls: () => simulation.stalls,
    runWrites: () => simulation.runs.runWrites,
    keys: () =>
      simulation.manager
        ?.keys()
        .map((key) => ({ title: keyTitle(key), waitsFor: key.waitsFor, hasTimer: key.due.at < Infinity })) ?? [],
  };
  return {
    ...controller,
    judgeAtRest: (outside) => judgeForcedRun({ time, trace: simulation.trace, controller }, outside),
  };
}
