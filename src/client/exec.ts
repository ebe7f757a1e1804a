import { formatSize } from '../model/text.ts';
import { listAt, member, textAt } from '../model/json.ts';
import { type Http, protocolError } from './http.ts';
import { parseOrNothing } from './managed-text.ts';
import { pathOf, type Target } from './target.ts';
import type { Tunnel } from './transport.ts';

/** The first byte of each message is its channel. In version 5, the message `[CLOSE, channel]` ends that channel. */
export const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 } as const;
const STDIN_CHUNK = 32_768;
const MAX_STATUS = 16_384;

export interface Command {
  readonly container: string | undefined;
  readonly command: readonly string[];
  readonly stdin: Uint8Array | undefined;
}

/** How a command ended. */
export interface ExecResult {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

/** Starts a command in a container, through the API server and the Pod's kubelet. */
export function openExec(
  http: Http,
  pod: Target,
  { container, command, stdin }: Command,
  { action, signal }: { action: string; signal: AbortSignal },
): Promise<Tunnel> {
  const query = { container, stdin: stdin && true, stdout: true, stderr: true };
  // `pathOf` takes each parameter once, and drops an empty one.
  const words = command.map((word) => `&command=${encodeURIComponent(word)}`).join('');
  const path = pathOf({ ...pod, subresource: 'exec' }, query) + words;
  // Only version 5 can close standard input, but the API server has to translate it for the kubelet.
  const upgrade = stdin ? 'v5.channel.k8s.io' : 'v4.channel.k8s.io';
  return http.exchange({ method: 'GET', path, headers: {}, upgrade, purpose: { action }, signal }, async (reply) => {
    await http.textOf(reply, MAX_STATUS);
    if (!reply.socket) throw protocolError('a reply that is no WebSocket');
    return reply.socket;
  });
}

/** Sends a command's input, and collects its output until it ends. It throws once that exceeds `maxBytes`. */
export async function finishExec(socket: Tunnel, stdin: Uint8Array | undefined, maxBytes: number): Promise<ExecResult> {
  // A command may end without reading its input, and its status then says how it went.
  if (stdin) void sendInput(socket, stdin).catch(() => undefined);
  const [stdout, stderr, status] = [new Output(), new Output(), new Output()];
  for await (const message of socket) {
    [undefined, stdout, stderr, status][message[0] ?? 0]?.add(message.subarray(1));
    if (status.size > MAX_STATUS) throw protocolError('a status that never ends');
    if (stdout.size + stderr.size > maxBytes)
      throw new Error(`it printed over ${formatSize(maxBytes)}; have it print less, or raise "maxBytes"`);
  }
  return { stdout: stdout.end(), stderr: stderr.end(), exitCode: exitCodeIn(parseOrNothing(status.end())) };
}

class Output {
  size = 0;
  #text = '';
  readonly #decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  add(bytes: Uint8Array): void {
    this.size += bytes.length;
    this.#text += this.#decoder.decode(bytes, { stream: true });
  }

  end(): string {
    return this.#text + this.#decoder.decode();
  }
}

async function sendInput(socket: Tunnel, stdin: Uint8Array): Promise<void> {
  for (let at = 0; at < stdin.length; at += STDIN_CHUNK)
    await socket.write(Buffer.concat([Buffer.of(CHANNELS.stdin), stdin.subarray(at, at + STDIN_CHUNK)]));
  await socket.write(Buffer.of(CHANNELS.close, CHANNELS.stdin));
}

function exitCodeIn(status: unknown): number {
  if (textAt(status, 'status') === 'Success') return 0;
  const cause = listAt(member(status, 'details'), 'causes').find((each) => textAt(each, 'reason') === 'ExitCode');
  const code = Number(textAt(cause, 'message'));
  if (Number.isInteger(code) && code !== 0) return code;
  throw new Error(textAt(status, 'message') || 'the connection closed before it ended, so its outcome is unknown');
}
