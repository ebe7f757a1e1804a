import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { ApiError, defineController, defineOperator, kind, TerminalError } from 'evenkeel';
import { ConfigMap, Deployment, Pod, Secret } from 'evenkeel/kinds';
import { App, app, configMap, operatorOf, pod, SHOP } from './case.ts';

const child = (name, data = {}) => ({ metadata: { name }, data });

/**
 * Faulty operators that need no scenario: only an App named shop, or the `objects` given. `operator(true)` has the bug,
 * and `operator(false)` is its mended twin. `says` is part of the message.
 */
export const ALONE = {
  'a timestamp of whole seconds in every run': {
    expected: { finding: 'spin', object: SHOP, says: 'status.note' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          const now = new Date().toISOString().slice(0, 19);
          await ctx.status({ note: bug ? now : (status?.note ?? now) });
        },
      }),
  },

  "a child's list in an unstable order": {
    expected: { finding: 'spin', object: SHOP, says: 'data.peers of ConfigMap default/shop' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const peers = ['a', 'b', 'c', 'd', 'e', 'f', 'g'].sort(() => Math.random() - 0.5);
          await ctx.apply(ConfigMap, child('shop', { peers: (bug ? peers : peers.sort()).join() }));
        },
      }),
  },

  'a password that is generated in every run': {
    expected: { finding: 'spin', object: SHOP, says: 'data.password of Secret default/shop' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const kept = bug ? undefined : (await ctx.get(Secret, 'shop'))?.data?.password;
          await ctx.apply(Secret, child('shop', { password: kept ?? btoa(randomUUID()) }));
        },
      }),
  },

  'a phase that goes back to Progressing in every run': {
    expected: { finding: 'spin', object: SHOP, says: 'status.phase' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (bug || !status?.phase) await ctx.status({ phase: 'Progressing' });
          await ctx.apply(ConfigMap, child('shop'));
          await ctx.status({ phase: 'Ready' });
        },
      }),
  },

  "a child that is replaced because it differs by the server's defaults": {
    expected: { finding: 'spin', object: SHOP, says: 'Pod default/shop' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const wanted = pod({ name: 'shop' });
          const [found] = await ctx.list(Pod, { owned: true });
          const shape = ({ spec }) => JSON.stringify(bug ? spec.containers : spec.containers.map(({ image }) => image));
          if (!found) await ctx.create(Pod, wanted);
          else if (shape(found) !== shape(wanted)) await ctx.delete(Pod, 'shop');
        },
      }),
  },

  'children that do not match their own selector': {
    expected: { finding: 'spin', object: SHOP, says: 'that no later run looks at' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const [found] = await ctx.list(ConfigMap, { owned: true, labels: { app: 'shop' } });
          const { metadata } =
            found ??
            (await ctx.create(ConfigMap, {
              metadata: { generateName: 'shop-', labels: { app: bug ? 'Shop' : 'shop' } },
            }));
          await ctx.patch(ConfigMap, metadata.name, { data: { seen: 'yes' } });
        },
      }),
  },

  'two controllers that set one field': {
    expected: { finding: 'fight', object: SHOP, says: 'metadata.labels.tier' },
    operator: (bug) =>
      defineOperator({
        name: 'app',
        controllers: ['gold', 'silver'].map((name) =>
          defineController({
            name,
            for: App,
            reconcile: (_, ctx) => ctx.patch(App, 'shop', { metadata: { labels: { [bug ? 'tier' : name]: name } } }),
          }),
        ),
      }),
  },

  'a flag that is saved before the work is done': {
    expected: { finding: 'diverged', object: 'ConfigMap default/shop', says: 'it is missing' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (status?.phase === 'Initialized') return;
          if (bug) await ctx.status({ phase: 'Initialized' });
          await ctx.apply(ConfigMap, child('shop'));
          await ctx.status({ phase: 'Initialized' });
        },
      }),
  },

  'a generated name that is lost in a crash before it is saved': {
    expected: { finding: 'diverged', object: 'Pod default/shop-*', says: 'there are 2 in place of 1' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (bug && status?.id) return;
          const [found] = bug ? [] : await ctx.list(Pod, { owned: true });
          const { metadata } = found ?? (await ctx.create(Pod, pod({ generateName: 'shop-' })));
          await ctx.status({ id: metadata.name });
        },
      }),
  },

  'one child that is taken as proof of the next': {
    expected: { finding: 'diverged', object: 'Secret default/shop', says: 'it is missing' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          if (bug && (await ctx.list(ConfigMap, { owned: true })).length > 0) return;
          await ctx.apply(ConfigMap, child('shop'));
          await ctx.apply(Secret, child('shop'));
        },
      }),
  },

  'a create that cannot be repeated': {
    expected: { finding: 'failing', object: SHOP, says: 'already exists' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (status?.phase === 'Made') return;
          await (bug ? ctx.create : ctx.apply)(ConfigMap, child('shop'));
          await ctx.status({ phase: 'Made' });
        },
      }),
  },

  'an error that is swallowed': {
    expected: { finding: 'stall', object: SHOP, says: 'ConfigMap default/shop' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          await ctx.apply(ConfigMap, child('shop')).catch((error) => {
            ctx.log.warn('the ConfigMap was not written');
            if (!bug) throw error;
          });
        },
      }),
  },

  'a passing error that is taken for a lasting one': {
    expected: { finding: 'diverged', object: 'ConfigMap default/shop', says: 'it is missing' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (status?.phase === 'Failed') return;
          try {
            await ctx.apply(ConfigMap, child('shop'));
          } catch (error) {
            if (!(error instanceof ApiError) || (!bug && error.code !== 422)) throw error;
            await ctx.status({ phase: 'Failed' });
          }
        },
      }),
  },

  'an error message that is never cleared': {
    expected: { finding: 'diverged', object: SHOP, says: 'status.note should not be there' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          try {
            await ctx.apply(ConfigMap, child('shop'));
          } catch (error) {
            await ctx.status({ note: 'the ConfigMap could not be written' });
            throw error;
          }
          await ctx.status({ phase: 'Ready', note: bug ? undefined : null });
        },
      }),
  },

  'a count that is added to, and not counted': {
    expected: { finding: 'diverged', object: SHOP, says: 'status.count' },
    objects: [app('shop', { size: 2 })],
    operator: (bug) =>
      operatorOf({
        async reconcile({ spec, status }, ctx) {
          const { length } = await ctx.list(ConfigMap, { owned: true });
          if (length < spec.size) await ctx.create(ConfigMap, { metadata: { generateName: 'shop-' } });
          if (!bug) await ctx.status({ count: length });
          else if (length < spec.size) await ctx.status({ count: (status?.count ?? 0) + 1 });
        },
      }),
  },

  'memory of a name, which outlives the object': {
    expected: { finding: 'diverged', object: 'ConfigMap default/shop', says: 'it is missing' },
    operator: (bug) => () => {
      const done = new Set();
      return operatorOf({
        async reconcile({ metadata }, ctx) {
          if (bug && done.has(metadata.name)) return;
          await ctx.apply(ConfigMap, child('shop'));
          done.add(metadata.name);
        },
      });
    },
  },

  'a name that only memory holds': {
    expected: { finding: 'diverged', object: 'ConfigMap default/*', says: 'there are 2 in place of 1' },
    operator: (bug) => () => {
      const instance = Math.random().toString(36).slice(2);
      return operatorOf({
        reconcile: ({ metadata }, ctx) =>
          ctx.apply(ConfigMap, child(`shop-${bug ? instance : metadata.uid.slice(0, 8)}`)),
      });
    },
  },

  'a child with no owner and no finalizer': {
    expected: { finding: 'leak', object: 'ConfigMap default/shop', says: 'still there' },
    operator: (bug) =>
      operatorOf({ reconcile: (_, ctx) => ctx.apply(ConfigMap, child('shop'), bug ? { owner: false } : {}) }),
  },

  'a clean-up that needs the operator to be up at the deletion': {
    expected: { finding: 'leak', object: 'ConfigMap kube-public/shop', says: 'still there' },
    operator: (bug) =>
      operatorOf({
        finalizer: bug ? false : undefined,
        reconcile: (_, ctx) =>
          ctx.apply(ConfigMap, { metadata: { name: 'shop', namespace: 'kube-public' } }, { owner: false }),
        async finalize(_, ctx) {
          await ctx.delete(ConfigMap, 'shop', { namespace: 'kube-public' });
          return 'done';
        },
      }),
  },

  'a finalizer that waits for what only the deletion would remove': {
    expected: { finding: 'stall', object: SHOP, says: 'its ConfigMap to go' },
    operator: (bug) =>
      operatorOf({
        reconcile: (_, ctx) => ctx.apply(ConfigMap, child('shop')),
        async finalize(_, ctx) {
          if (!bug) await ctx.delete(ConfigMap, 'shop');
          return (await ctx.get(ConfigMap, 'shop')) ? ctx.wait('its ConfigMap to go') : 'done';
        },
      }),
  },

  'a clean-up that cannot be repeated': {
    expected: { finding: 'stall', object: SHOP, says: 'Secret default/shop does not exist' },
    operator: (bug) =>
      operatorOf({
        reconcile: (_, ctx) => ctx.apply(Secret, child('shop'), { owner: false }),
        async finalize(_, ctx) {
          const secret = await (bug ? ctx.need : ctx.get)(Secret, 'shop');
          if (secret) await ctx.delete(Secret, secret.metadata.name);
          return 'done';
        },
      }),
  },

  'a clean-up that counts on a status which was never written': {
    expected: { finding: 'failing', object: SHOP, says: 'undefined' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          await ctx.apply(ConfigMap, child('shop'), { owner: false });
          await ctx.status({ id: 'shop' });
        },
        async finalize({ metadata, status }, ctx) {
          await ctx.delete(ConfigMap, bug ? status.id : metadata.name);
          return 'done';
        },
      }),
  },

  "a finalizer on another's object that nobody removes": {
    expected: { finding: 'stall', object: 'ConfigMap default/settings', says: 'corpus.example.com/in-use' },
    objects: [configMap('settings'), app()],
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const { metadata } = await ctx.need(ConfigMap, 'settings');
          const finalizers = metadata.deletionTimestamp ? null : ['corpus.example.com/in-use'];
          await ctx.patch(
            ConfigMap,
            'settings',
            { metadata: { finalizers } },
            { preconditions: { resourceVersion: metadata.resourceVersion } },
          );
        },
        async finalize(_, ctx) {
          if (!bug && (await ctx.get(ConfigMap, 'settings')))
            await ctx.patch(ConfigMap, 'settings', { metadata: { finalizers: null } });
          return 'done';
        },
      }),
  },

  'a delay that is measured with no timer': {
    expected: { finding: 'stall', object: SHOP, says: 'status.phase' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ metadata }, ctx) {
          const expiry = Date.parse(metadata.creationTimestamp) + 600_000;
          await ctx.status({ phase: (bug ? Date.now() > expiry : ctx.passed(expiry)) ? 'Expired' : 'Active' });
        },
      }),
  },

  'a wait that ignores its abort': {
    expected: { finding: 'hang', object: SHOP, says: 'still going' },
    operator: (bug) =>
      operatorOf({
        async reconcile({ metadata }, ctx) {
          if (bug) await new Promise((resolve) => setTimeout(resolve, 300_000));
          else if (!ctx.passed(Date.parse(metadata.creationTimestamp) + 300_000)) return;
          await ctx.status({ phase: 'Warm' });
        },
      }),
  },

  'a kind under a version that is no longer served': {
    expected: { finding: 'unknown-kind', object: SHOP, says: 'policy/v1beta1' },
    operator: (bug) =>
      operatorOf({
        reconcile: (_, ctx) => ctx.list(kind(bug ? 'policy/v1beta1' : 'policy/v1', 'PodDisruptionBudget')),
      }),
  },

  'an input that is taken to be absent for good': {
    expected: { finding: 'diverged', object: SHOP, says: 'status.phase' },
    objects: [configMap('settings'), app()],
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (bug && status?.phase) return;
          await ctx.status({ phase: (await ctx.get(ConfigMap, 'settings')) ? 'Ready' : 'Invalid' });
        },
      }),
  },

  'a selector that holds a value which changes': {
    expected: { finding: 'failing', object: SHOP, says: 'spec.selector' },
    objects: [configMap('settings'), app()],
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const labels = { app: 'shop', settings: (await ctx.need(ConfigMap, 'settings')).metadata.resourceVersion };
          const spec = { selector: { matchLabels: bug ? labels : { app: 'shop' } }, template: pod({ labels }) };
          await ctx.apply(Deployment, { metadata: { name: 'shop' }, spec });
        },
      }),
  },

  'a conflict that is made terminal': {
    expected: { finding: 'stall', object: SHOP, says: 'metadata.labels.seen' },
    operator: (bug) =>
      operatorOf({
        async reconcile(object, ctx) {
          await ctx
            .update(App, object, ({ metadata }) => void (metadata.labels = { seen: 'yes' }))
            .catch((error) => {
              throw bug && error.code === 409 ? new TerminalError('somebody else edits this App') : error;
            });
        },
      }),
  },

  'real I/O in a reconciler': {
    expected: { finding: 'nondeterministic', object: SHOP, says: 'uses the file system' },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          await ctx.apply(
            ConfigMap,
            child('shop', { template: bug ? await readFile(import.meta.filename, 'utf8') : 'text' }),
          );
        },
      }),
  },

  'state that the module holds': {
    expected: { finding: 'nondeterministic', object: SHOP, says: 'status.port' },
    operator: (bug) => {
      let nextPort = 8000;
      return operatorOf({
        async reconcile({ status }, ctx) {
          if (status?.port === undefined) await ctx.status({ port: bug ? nextPort++ : 8000 });
        },
      });
    },
  },
};
