/**
 * The kit for Cluster API providers. It loads none of Cluster API's controllers.
 *
 * @packageDocumentation
 */

export { Cluster } from '../api/cluster.ts';
export { MachinePool } from '../api/machine-groups.ts';
export { Machine } from '../api/machine.ts';
