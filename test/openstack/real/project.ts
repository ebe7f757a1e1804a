import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { systemClock } from '../../../src/client/node/system-clock.ts';
import { type Cloud, Clouds } from '../../../src/providers/openstack/cloud/index.ts';
import { lacks, projectRoot } from '../../support/assets.ts';
import { empty } from './contents.ts';

const data = join(process.env.OPENSTACK_HOME ?? join(projectRoot, '.assets/openstack'), 'data');

export function lacksOpenStack(): boolean {
  return lacks(join(data, 'ready'));
}

export async function until<T>(look: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(500)) {
    const result = await look();
    if (result) return result;
  }
  throw new Error(`the cloud never came to ${look.toString()}`);
}

async function send(method: string, url: string, headers: object, body?: object): Promise<Response> {
  const init = { method, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
  return response;
}

/** Gives a function that calls a service, named by its catalog type, as the user of a clouds.yaml's `auth`. */
export async function logIn({ auth_url, username, password, project_name }) {
  const domain = { id: 'default' };
  const identity = { methods: ['password'], password: { user: { name: username, domain, password } } };
  const auth = { identity, scope: { project: { name: project_name, domain } } };
  const response = await send('POST', `${auth_url}/auth/tokens`, {}, { auth });
  const { catalog } = (await response.json()).token;
  const token = response.headers.get('x-subject-token');
  return async (method: string, type: string, path: string, body?: object, headers = {}) => {
    const { url } = catalog.find((entry) => entry.type === type).endpoints[0];
    const text = await (await send(method, url + path, { 'x-auth-token': token, ...headers }, body)).text();
    return text ? JSON.parse(text) : undefined;
  };
}

/** For each kind, the service, its name for the quota, and how it is set. */
const QUOTAS = {
  servers: (id, instances) => ['compute', `/os-quota-sets/${id}`, { quota_set: { instances } }],
  volumes: (id, volumes) => ['volumev3', `/os-quota-sets/${id}`, { quota_set: { volumes } }],
  loadbalancers: (id, load_balancer) => ['load-balancer', `/v2/lbaas/quotas/${id}`, { quota: { load_balancer } }],
};

/** A project of the test's own, with an ordinary member. It is emptied and deleted when the test ends. */
export async function realProject() {
  const { clouds } = parse(readFileSync(join(data, 'clouds.yaml'), 'utf8'));
  const admin = await logIn(clouds.admin.auth);
  const [name, password] = [`test-${randomUUID()}`, randomUUID()];
  const { project } = await admin('POST', 'identity', '/projects', { project: { name, domain_id: 'default' } });
  const { user } = await admin('POST', 'identity', '/users', { user: { name, domain_id: 'default', password } });
  for (const role of (await admin('GET', 'identity', '/roles')).roles)
    if (role.name.endsWith('member'))
      await admin('PUT', 'identity', `/projects/${project.id}/users/${user.id}/roles/${role.id}`);

  const auth = { ...clouds.evenkeel.auth, username: name, password, project_name: name };
  const identity = {
    cloudsYaml: stringify({ clouds: { evenkeel: { ...clouds.evenkeel, auth } } }),
    cloudName: 'evenkeel',
  };
  const { signal } = new AbortController();
  const cloud: Cloud = new Clouds({ fetch, clock: systemClock, random: Math.random, signal }).connect(identity, signal);
  onTestFinished(async () => {
    await empty(cloud, until);
    for (const { id } of await cloud.securityGroups.list())
      await admin('DELETE', 'network', `/v2.0/security-groups/${id}`);
    await admin('DELETE', 'identity', `/users/${user.id}`);
    await admin('DELETE', 'identity', `/projects/${project.id}`);
  });

  /** `kind` is as in the stand-in's quotas, such as `ports`. -1 is no limit. */
  async function setQuota(kind: string, limit: number): Promise<void> {
    const inNeutron = ['network', `/v2.0/quotas/${project.id}`, { quota: { [kind.slice(0, -1)]: limit } }];
    const [type, path, body] = QUOTAS[kind]?.(project.id, limit) ?? inNeutron;
    await admin('PUT', type, path, body);
  }
  return { id: project.id, userId: user.id, auth, identity, cloud, admin, setQuota };
}
