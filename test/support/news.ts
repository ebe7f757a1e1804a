import type { FaultProxy, OpenWatch } from './fault-proxy.ts';

/** A write by somebody else, of which watches have yet to tell. */
export class News {
  readonly #plural: string;
  readonly #namespace: string;
  readonly #tells: (event) => boolean;
  readonly #version: number;
  /** A watch has told it, or began from a list that shows it. */
  #told = false;
  readonly #proxy: FaultProxy;
  readonly #since: number;

  /** `since` is how many requests the proxy had seen when the write was sent. */
  constructor(
    proxy: FaultProxy,
    since: number,
    plural: string,
    namespace: string,
    { metadata, details, spec },
    deleted: boolean,
  ) {
    const isHeld = metadata.finalizers?.length > 0 || metadata.deletionGracePeriodSeconds > 0 || spec?.finalizers;
    const isGone = (deleted || metadata.deletionTimestamp) && !isHeld;
    this.#proxy = proxy;
    this.#since = since;
    this.#plural = plural;
    this.#namespace = namespace;
    this.#version = isGone ? Infinity : Number(metadata.resourceVersion);
    this.#tells = ({ type, object }) =>
      Number(object.metadata.resourceVersion) >= this.#version ||
      (isGone && type === 'DELETED' && object.metadata.uid === (metadata.uid ?? details.uid));
  }

  /** A deletion's version is not known, so it is later than nothing. */
  isLaterThan(other: News): boolean {
    return Number.isFinite(this.#version) && this.#version > other.#version;
  }

  /** Whether the server has still to send it on a watch that is open. */
  get isOnItsWay(): boolean {
    return this.#proxy.watchesOf(this.#plural).some((watch) => !this.#isDone(watch));
  }

  #isDone(watch: OpenWatch): boolean {
    const { seen, silent, lines, held } = watch;
    if (this.#told || silent || ![this.#namespace, ''].includes(seen.namespace)) return true;
    const isList = ({ plural, namespace, verb, query }) =>
      plural === this.#plural &&
      namespace === seen.namespace &&
      (query.has('sendInitialEvents') || (verb === 'list' && query.get('limit') !== '1'));
    const tells = (line: string) => this.#tells(JSON.parse(line));
    const beganLater =
      Number(seen.query.get('resourceVersion')) >= this.#version ||
      this.#proxy.seen.slice(this.#since, this.#proxy.seen.lastIndexOf(seen) + 1).some(isList);
    this.#told = beganLater || lines.findLast(tells) !== undefined;
    // What is only held back is lost with its watch, and comes again on the next.
    return this.#told || held.findLast(tells) !== undefined;
  }
}
