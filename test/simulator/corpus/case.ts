import { defineController, defineOperator, defineResource } from 'evenkeel';
import { ConfigMap, Pod } from 'evenkeel/kinds';
import { z } from 'zod';

export const App = defineResource({
  apiVersion: 'corpus.example.com/v1',
  kind: 'App',
  spec: z.object({ size: z.int().default(1), image: z.string().default('web:1') }),
  status: z.object({ phase: z.string(), id: z.string(), note: z.string(), count: z.int(), port: z.int() }),
});

export const SHOP = 'App default/shop';
export const OUTSIDE = 'the outside world';

export function app(name = 'shop', spec = {}) {
  return { apiVersion: App.apiVersion, kind: App.kind, metadata: { name }, spec };
}

export function configMap(name, data = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data };
}

export function pod(metadata) {
  return { metadata, spec: { containers: [{ name: 'main', image: 'web:1' }] } };
}

export function podObject(name) {
  return { apiVersion: 'v1', kind: 'Pod', ...pod({ name }) };
}

/** An operator that deletes a ConfigMap when no Pod is left to use it. `beforeDeletion` runs after the confirmation. */
export function sweeper({ confirms, beforeDeletion = async () => undefined }) {
  return operatorOf({
    for: ConfigMap,
    async reconcile({ metadata }, ctx) {
      const users = await ctx.list(Pod, { select: (user) => user.metadata.name });
      if (users.length > 0) return;
      if (confirms) await ctx.confirm();
      await beforeDeletion();
      await ctx.delete(ConfigMap, metadata.name);
    },
  });
}

/** An operator with one controller, for Apps. */
export function operatorOf(options, name = 'app') {
  return defineOperator({ name, controllers: [defineController({ name, for: App, ...options })] });
}

/** A cloud of machines, which take 90 s to start and 20 s to go. */
export function cloud({ clock, random }) {
  const machines = new Map();
  return {
    machines,
    state: () => ({ machines: [...machines.values()].map(({ name }) => ({ name })) }),
    async fetch(request) {
      const { pathname, searchParams } = new URL(request.url);
      const id = pathname.split('/')[2];
      if (request.method === 'POST') {
        const machine = {
          id: `m${random().toString(36).slice(2)}`,
          name: (await request.json()).name,
          state: 'starting',
        };
        machines.set(machine.id, machine);
        clock.after(90_000, () => machine.state === 'starting' && (machine.state = 'running'));
        return Response.json(machine);
      }
      if (!id) return Response.json([...machines.values()].filter(({ name }) => name === searchParams.get('name')));
      if (!machines.has(id)) return new Response(null, { status: 404 });
      if (request.method === 'DELETE') {
        machines.get(id).state = 'stopping';
        clock.after(20_000, () => machines.delete(id));
      }
      return Response.json(machines.get(id));
    },
  };
}

/** A careful client of that cloud. */
export function cloudClient(fetch, signal) {
  async function call(method, path, body?) {
    const response = await fetch(`https://cloud.example/machines${path}`, {
      method,
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok && response.status !== 404) throw new Error(`the cloud answers ${response.status}`);
    return response.ok ? response.json() : undefined;
  }
  const client = {
    find: async (name) => (await call('GET', `?name=${name}`))[0],
    get: (id) => call('GET', `/${id}`),
    create: (name) => call('POST', '', { name }),
    remove: (id) => call('DELETE', `/${id}`),
    ensure: async (name) => (await client.find(name)) ?? client.create(name),
    /** Deletes a machine, and parks until it has gone. */
    async release(name, ctx) {
      const machine = await client.find(name);
      if (!machine) return 'done';
      if (machine.state !== 'stopping') await client.remove(machine.id);
      return ctx.wait('its machine to go', { retry: '30s' });
    },
  };
  return client;
}
