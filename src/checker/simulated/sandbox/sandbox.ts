/**
 * Keeps simulated code from the network, from processes and from changing files. The guards are put in place when this
 * is loaded, since a module may keep a function that it imports. They do nothing to code that is not confined.
 */
import { syncBuiltinESMExports } from 'node:module';
import { refuseEarlierConnections } from './earlier-connections.ts';
import { loadAtOnce, refuseFileChanges, refuseNetwork, refuseProcesses } from './refusals.ts';
import { divertSockets } from './sockets.ts';

export { confine, confineAll } from './confinement.ts';

divertSockets();
refuseEarlierConnections();
refuseNetwork();
refuseProcesses();
refuseFileChanges();
loadAtOnce();
syncBuiltinESMExports();
