// The relay's half in a worker's network namespace. It is given, as JSON, the endpoints of the cluster, of the kubelet
// and of the Service `kubernetes`.
import { createServer, type Server } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { type Endpoint, listenAt } from '../host/address.ts';
import { relay } from './relay.ts';

type Endpoints = { endpoint: Endpoint; kubelet: Endpoint; service?: Endpoint };
const { endpoint, kubelet, service } = JSON.parse(process.argv[2] ?? '') as Endpoints;
process.on('disconnect', () => process.exit(0));
process.once('message', (_, server) => relay(server as Server, kubelet));

// The worker's own script brings the loopback interface up.
let own: Server | undefined;
while (!(own = await listenAt(endpoint).catch(() => undefined))) await delay(100);
process.send?.('endpoint', own, {}, () => own.close());
if (service) relay(createServer().listen(service), endpoint);
