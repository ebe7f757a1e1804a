import { HOME } from '../verdict.ts';
import { install, type Prepared } from '../simulated/world/prepare.ts';
import type { Item } from '../simulated/world/simulated-cluster.ts';
import type { Simulation } from '../simulated/world/simulation.ts';
import type { User } from '../simulated/world/user.ts';
import { type Fault, LASTS } from './fault.ts';

/** Enough for the runtime to call a loop a spin. */
const TICKING_RUNS = 30;
/** The runtime gives up on a request after 30 s, and a run has 10 s after its abort. */
const STUCK_REQUEST = 90_000;
/** The runtime promises to notice a new kind within this long. */
const KIND_NOTICED = 10_000;

/** Does to the world what a fault does. A mishap is left to the request or the call that meets it. */
export function enact(fault: Fault, simulation: Simulation, user: User, { withheld }: Prepared): void {
  const { world, timeline } = simulation;
  const find = (alias: string): Item | undefined => simulation.items.find((item) => item.alias === alias);
  const isDelay = fault.is === 'timeout' || fault.is === 'slow';
  if (fault.is === 'frozen' || (isDelay && fault.at.sort !== 'call'))
    simulation.stuckUntil = timeline.now + STUCK_REQUEST;

  if ('cluster' in fault) simulation.ways.get(fault.cluster)?.disrupt(fault);
  else if (fault.is === 'clock') simulation.ticks = TICKING_RUNS;
  else if (fault.is === 'delete') user.delete(find(fault.target));
  else if (fault.is === 'recreate') user.recreate(find(fault.target));
  else if (fault.is === 'stale-cache' && fault.write.is === 'recreate')
    user.recreate(find(fault.write.target), { hidden: true });
  else if (fault.is === 'late-crd') {
    world.soon(LASTS.lateCrd, () => withheld.forEach((object) => install(simulation.cluster(HOME), object)));
    world.soon(LASTS.lateCrd + KIND_NOTICED);
  }
}
