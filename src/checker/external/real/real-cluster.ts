import type { IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { type ApiServer, createApiServer } from '../../../apiserver/api-server.ts';
import type { Resource } from '../../../apiserver/resources/resource.ts';
import { EventStream } from '../../../apiserver/wire/event-stream.ts';
import type { HttpResponse, RawRequest } from '../../../apiserver/wire/exchange.ts';
import { PROTOBUF_TYPE } from '../../../apiserver/wire/protobuf.ts';
import { parseRoute, splitPath } from '../../../apiserver/wire/route.ts';
import type { Clock } from '../../../model/clock.ts';
import { UsageError } from '../../../model/errors.ts';
import { listAt, member, textAt } from '../../../model/json.ts';
import { parseExactJson } from '../../../model/json-text.ts';
import type { StoredObject } from '../../../model/object.ts';
import { type MadeChange, pathOf, TrackedCluster, type TrackingOptions } from '../../clusters/tracked-cluster.ts';
import type { Author, Edit } from '../../item.ts';
import type { ControlPlane } from './control-plane.ts';

const PASSED_ON = ['content-type', 'retry-after', 'warning'];

function streamOf(response: IncomingMessage): EventStream {
  const stream = new EventStream([]);
  createInterface({ input: response })
    .on('line', (line) => stream.push(`${line}\n`))
    .on('error', () => undefined);
  response.on('close', () => stream.end('finished'));
  stream.onEnd(() => response.destroy());
  return stream;
}

/**
 * A cluster on a real kube-apiserver. Every writer goes through `handle`, so reading an object back after each write
 * keeps the record of the objects current.
 */
export class RealCluster extends TrackedCluster {
  /** An embedded server that gets the same CRDs, and is only asked about kinds. */
  readonly server: ApiServer;
  readonly #plane: ControlPlane;
  /** The objects are read back one write after another, so that an older state never replaces a newer one. */
  #reading: Promise<unknown> = Promise.resolve();

  constructor(name: string, options: TrackingOptions, plane: ControlPlane, clock: Clock) {
    super(name, options);
    this.#plane = plane;
    this.server = createApiServer({ clock, random: Math.random });
  }

  async handle(request: RawRequest, by: Author, edit?: Edit): Promise<HttpResponse> {
    const answer = await this.#send(request);
    const { segments, query } = splitPath(request.path);
    const { group = '', version = '', plural = '', namespace = '', name = '' } = parseRoute(segments) ?? {};
    const kind = this.server.find(group, version, plural);
    if (
      request.method === 'GET' ||
      answer.status >= 300 ||
      query.has('dryRun') ||
      !kind ||
      typeof answer.body !== 'string'
    )
      return answer;
    if (kind.kind === 'CustomResourceDefinition') this.server.handle(request);
    const written =
      name || (request.method === 'POST' ? textAt(member(JSON.parse(answer.body), 'metadata'), 'name') : '');
    if (!kind.verbs.includes('list') || plural === 'events') return answer;
    const reading = this.#reading.then(async () =>
      this.record(await this.#changesOf(kind, namespace, written), by, edit),
    );
    this.#reading = reading.catch(() => undefined);
    await reading;
    return answer;
  }

  act(): never {
    throw new UsageError('a real server has no stand-ins for kubelets, so no Pod runs; leave out setPodHealth');
  }

  /** The proxy reads the events of watches, so it asks for JSON, which every client takes. */
  async #send({
    headers: { accept = '*/*', 'content-type': type, 'user-agent': agent },
    ...request
  }: RawRequest): Promise<HttpResponse> {
    const headers = {
      accept: accept.replaceAll(PROTOBUF_TYPE, 'application/json'),
      ...(type && { 'content-type': type }),
      ...(agent && { 'user-agent': agent }),
    };
    const response = await this.#plane.send({ ...request, headers });
    const status = response.statusCode ?? 0;
    const isWatch = status === 200 && /^(?:true|1)$/i.test(splitPath(request.path).query.get('watch') ?? '');
    return {
      status,
      headers: Object.fromEntries(
        PASSED_ON.flatMap((name) => (response.headers[name] ? [[name, String(response.headers[name])]] : [])),
      ),
      body: isWatch ? streamOf(response) : await text(response),
    };
  }

  /** How an object differs from the record; or, without a name, how all of a namespace do. */
  async #changesOf(written: Resource, namespace: string, name: string): Promise<MadeChange[]> {
    const known = this.itemsOf(written)
      .map(({ object }) => object)
      .filter(({ metadata }) => (!name || metadata.name === name) && (!namespace || metadata.namespace === namespace));
    // The record keeps an object at the version in which it was made.
    const kind = (known[0] && this.served(known[0])) ?? written;
    const selector =
      name && `?fieldSelector=${encodeURIComponent(`metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`)}`;
    const { status, body } = await this.#send({
      method: 'GET',
      path: pathOf(kind, namespace, '') + selector,
      headers: {},
    });
    if (status !== 200 || typeof body !== 'string') return [];
    const list = parseExactJson(body);
    const revision = Number(textAt(member(list, 'metadata'), 'resourceVersion'));
    const present = listAt(list, 'items').map((item) => ({
      ...(item as StoredObject),
      apiVersion: kind.apiVersion,
      kind: kind.kind,
    }));
    const changed = present.filter(
      ({ metadata }) => !known.some((one) => one.metadata.resourceVersion === metadata.resourceVersion),
    );
    const gone = known.filter(({ metadata }) => !present.some((one) => one.metadata.uid === metadata.uid));
    for (const object of changed) this.noteNames(object, true);
    const changeOf = ({ metadata }: StoredObject, object?: StoredObject): MadeChange => ({
      change: {
        collection: kind.id,
        namespace: metadata.namespace ?? '',
        name: metadata.name,
        revision,
        after: object && { object },
      },
      isClients: true,
    });
    return [...gone.map((object) => changeOf(object)), ...changed.map((object) => changeOf(object, object))];
  }
}
