import { versionOf } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { protocolError } from '../../client/http.ts';
import { sendWrite } from '../../client/write.ts';
import { UsageError } from '../../model/errors.ts';
import { deepFreeze, member, textAt } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import { checkSegment, idOf, nameOf } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { type CallScope, viewFrom, type ViewOptions } from './call-scope.ts';
import type { CreateOptions } from './options.ts';
import { send } from './send-write.ts';
import { addOwner, CREATE_OPTIONS, filledIn } from './write-body.ts';

export async function create(
  scope: CallScope,
  kind: Kind<unknown>,
  object: unknown,
  options: CreateOptions & ViewOptions & { readonly subresource?: string } = {},
): Promise<unknown> {
  const subresource = member(options, 'subresource');
  checkOptions('ctx.create', options, subresource === undefined ? [...CREATE_OPTIONS, 'subresource'] : ['subresource']);
  const kindReader = await scope.open(kind);
  const { informer } = kindReader;
  if (options.subresource !== undefined) return createSubresource(scope, kindReader, object, options.subresource);
  const { body, namespace } = filledIn(scope, kindReader, object, informer.kind);
  const target = { kind: informer.kind, namespace };
  const view = viewFrom(options);
  if (!informer.kind.verbs.includes('get')) {
    // Kinds such as SubjectAccessReview are never stored, so there is nothing to cache or track.
    scope.run.throwIfRefused('work');
    const answer = deepFreeze(
      await kindReader.request('create', target, () =>
        sendWrite(scope.cluster.deps.http, { verb: 'create', target, body }),
      ),
    );
    return options.select ? options.select(answer as never) : answer;
  }
  checkSegment(`name or generateName of the ${kind.kind}`, body.metadata.name ?? body.metadata.generateName);
  const { manager } = addOwner(scope, kindReader, body, options);
  // A generated name is not known yet. This subscription starts the watch now, so that no event of the new object is
  // missed.
  const placeholder = kindReader.subscribe(idOf({ namespace, name: '%' }), view);
  try {
    await scope.run.interruptible(kindReader.ready(namespace));
    const { entry } = await send(scope, kindReader, { verb: 'create', target, body, query: { fieldManager: manager } });
    if (!entry) throw protocolError('no object in reply to a create');
    const name = nameOf(entry.object);
    const subscription = kindReader.subscribe(idOf(name), view);
    subscription.open();
    const latest = informer.cached(idOf(name));
    if ((!latest || versionOf(latest) !== versionOf(entry)) && subscription.sees(entry, latest)) {
      // The object changed again before our reply arrived, so the key must run again.
      scope.run.listener.wake({
        cluster: scope.cluster.deps.remote,
        id: idOf(name),
        before: entry,
        after: latest,
        origin: scope.run.writeRecord,
        managers: undefined,
      });
    }
    return scope.recordAndProject(kindReader, name, entry, view);
  } finally {
    placeholder.cancel();
  }
}

async function createSubresource(
  scope: CallScope,
  kindReader: KindReader,
  object: unknown,
  subresource: string,
): Promise<unknown> {
  const { kind } = kindReader.informer;
  const { body, namespace } = filledIn(scope, kindReader, object, subresourceOf(kindReader, subresource));
  const name = scope.nameFor(kindReader, body.metadata.name, namespace || undefined);
  const { reply } = await send(scope, kindReader, { verb: 'create', target: { kind, ...name, subresource }, body });
  scope.run.noteSecret({ stringData: { token: textAt(member(reply, 'status'), 'token') } });
  return deepFreeze(reply);
}

export function subresourceOf({ informer: { kind } }: KindReader, subresource: string): Kind {
  const found = member(kind.subresources, subresource) as Kind | undefined;
  if (found) return found;
  throw new UsageError(
    `${kind.kind} has no subresource "${subresource}"; it has ${Object.keys(kind.subresources).join(', ') || 'none'}`,
  );
}
