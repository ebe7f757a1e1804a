import { keystoneContract } from './keystone.ts';
import { loadBalancersContract } from './load-balancers.ts';
import { networksContract } from './networks.ts';
import { portsContract } from './ports.ts';
import { type Ground, type Rig, rigOn } from './rig.ts';
import { serversContract } from './servers.ts';
import { volumesContract } from './volumes.ts';

/** What the real services do, and so the stand-in must. */
export function cloudContract(newGround: () => Promise<Ground>): void {
  const newRig = async (): Promise<Rig> => rigOn(await newGround());
  keystoneContract(newRig);
  networksContract(newRig);
  portsContract(newRig);
  serversContract(newRig);
  volumesContract(newRig);
  loadBalancersContract(newRig);
}
