import { defineController, defineOperator, defineResource, TerminalError } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { Embedded } from '../../src/embedded/cluster.ts';
import { newPage } from '../support/browser.ts';
import { Widget } from '../support/world.ts';

export const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

/** A kind with the name of a built-in one. */
const Namesake = defineResource({ apiVersion: 'test.example.com/v1', kind: 'Secret', spec: z.looseObject({}) });

let count = 0;
const BEHAVIOURS = {
  calm: () => undefined,
  parent: (ctx) => ctx.apply(ConfigMap, { metadata: { name: 'settings', labels: { mounts: 'password' } } }),
  spin: (ctx) => ctx.status({ count: count++ }),
  fight: (ctx) => ctx.apply(ConfigMap, { metadata: { name: 'paint' }, data: { color: 'red' } }),
  markup: () => Promise.reject(new TerminalError(MARKUP)),
  needsOne: (ctx) => ctx.need(ConfigMap, 'config-1'),
  needsTwo: (ctx) => ctx.need(ConfigMap, 'config-2'),
  namesake: (ctx) => ctx.apply(Namesake, { metadata: { name: 'shop' }, spec: {} }),
  big: (ctx) =>
    Promise.all(
      Array.from({ length: 110 }, (_, index) =>
        ctx.apply(ConfigMap, { metadata: { name: `part-${index}`, labels: { mounts: `key-${index}` } } }),
      ),
    ),
  remote: (ctx) => ctx.cluster({ secret: 'edge' }).list(ConfigMap),
};

const operator = defineOperator({
  name: 'test',
  controllers: [
    defineController({ name: 'namesake', for: Namesake, reconcile: (_, ctx) => ctx.need(Secret, 'shop') }),
    defineController({ name: 'widget', for: Widget, reconcile: ({ spec }, ctx) => BEHAVIOURS[spec.does](ctx) }),
    defineController({
      name: 'mount',
      for: ConfigMap,
      labels: 'mounts',
      reconcile: ({ metadata }, ctx) => ctx.need(Secret, metadata.labels.mounts),
    }),
  ],
});

/** The page of an operator with these Widgets. The test fails at any error in the browser, and at any foreign request. */
export async function opened(widgets: Record<string, keyof typeof BEHAVIOURS>) {
  const embedded = await Embedded.open({ garbageCollector: false });
  onTestFinished(() => embedded.stop());
  const objects = Object.entries(widgets).map(([name, does]) => ({
    object: { apiVersion: Widget.apiVersion, kind: Widget.kind, metadata: { name }, spec: { does } },
    origin: name,
  }));
  const options = { installCrds: true, debugBindAddress: ':0', logDestination: { write: () => undefined } };
  const { url, manager } = await embedded.launch([operator], options, objects);
  await manager.started;
  const page = await newPage();
  const faults: string[] = [];
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  const request = (method: string, path: string, body = {}) =>
    embedded.server.handle({
      method,
      path,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  return { page, url, faults, embedded, request };
}
