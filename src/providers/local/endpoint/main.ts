// The process behind a cluster's endpoint. It is given a file with its Routes, and ends when that is gone.
import { setTimeout as delay } from 'node:timers/promises';
import { readJson } from '../host/json-file.ts';
import { Balancer } from './balancer.ts';
import type { Routes } from './endpoint.ts';

const read = (): Routes => readJson<Routes>(process.argv[2] ?? '') ?? process.exit(0);
const balancer = new Balancer();
balancer.use(read().servers);
await balancer.listen(read().listen);
setInterval(() => balancer.use(read().servers), 200);
for (; ; await delay(500)) await balancer.check();
