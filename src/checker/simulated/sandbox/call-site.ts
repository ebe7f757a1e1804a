import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const OWN_CODE = dirname(dirname(dirname(import.meta.dirname)));
const BUILT_IN_OPERATORS = /^[/\\](?:cluster-api|providers|etcd|etcd-client|garbage-collector)[/\\]/;
const FRAME = /^ +at (?:async )?(?:.*\()?([^()\n]*[/\\][^()\n]*):(\d+):\d+\)?$/gm;
const PACKAGE = /.*[/\\]node_modules[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)/;

/** Captures the current stack, to name the code that made a call. The stack is parsed only on demand. */
export class CallSite {
  readonly #trace: { stack?: string } = {};

  constructor() {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 60;
    Error.captureStackTrace(this.#trace);
    Error.stackTraceLimit = limit;
  }

  get stack(): string {
    return this.#trace.stack ?? '';
  }

  /** The installed package that the nearest caller is in, if any. */
  get nearestPackage(): string | undefined {
    return this.#frames[0]?.package;
  }

  /** Whether the nearest caller is an installed package. */
  get isInPackage(): boolean {
    return this.nearestPackage !== undefined;
  }

  /** Whether only Node and the runtime are calling, as when Node's own HTTP client looks after a connection. */
  get isNodes(): boolean {
    return this.#frames.length === 0;
  }

  /** Whether the caller is the user's own code, and neither a package nor Node. */
  get isOwn(): boolean {
    return this.#frames.length > 0 && !this.isInPackage && !this.stack.includes('node:internal/deps/');
  }

  /** Such as `, through got, at operator.ts:12`. Of several packages, it names the outermost and the innermost. */
  toString(): string {
    const frames = this.#frames;
    const own = frames.find((frame) => frame.package === undefined);
    const below = frames.slice(0, own && frames.indexOf(own));
    const packages = [...new Set([below.at(-1)?.package, below[0]?.package])].join(' and ');
    return (packages && `, through ${packages}`) + (own ? `, at ${basename(own.file)}:${own.line}` : '');
  }

  /** The callers that are neither Node nor the runtime, the nearest first. */
  get #frames(): { file: string; line: string; package: string | undefined }[] {
    return [...this.stack.matchAll(FRAME)]
      .map(([, path = '', line = '']) => ({ file: path.startsWith('file:') ? fileURLToPath(path) : path, line }))
      .filter(({ file }) => !file.startsWith('node:') && !isRuntime(file))
      .map((frame) => ({ ...frame, package: PACKAGE.exec(frame.file)?.[1]?.replace('\\', '/') }));
  }
}

/** The built-in operators count as user code, although they are in this package. */
function isRuntime(file: string): boolean {
  return file.startsWith(OWN_CODE) && !BUILT_IN_OPERATORS.test(file.slice(OWN_CODE.length));
}
