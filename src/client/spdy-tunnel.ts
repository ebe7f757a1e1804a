// Kubernetes' port-forward over SPDY: the client opens one stream for errors and one for data.

import { protocolError } from './http.ts';
import { CONTROL, controlFrame, dataFrame, type Frame, framesOf, synStream } from './spdy-frames.ts';
import type { Tunnel } from './transport.ts';

const [ERRORS, DATA] = [1, 3];
const FRAME_SIZE = 2 ** 16;

/** Opens the streams on an upgraded connection. `failure` makes the error for what the kubelet reports. */
export async function spdyTunnel(socket: Tunnel, port: number, failure: (text: Uint8Array) => Error): Promise<Tunnel> {
  const frames = framesOf(socket);

  /** The next frame that carries data, or opens or ends a stream. It is undefined once the connection has ended. */
  async function next(): Promise<Frame | undefined> {
    for (;;) {
      const { done, value: frame } = await frames.next();
      if (done) return undefined;
      if (frame.is === 'data') {
        if (frame.stream === ERRORS && frame.payload.length > 0) throw failure(frame.payload);
        return frame;
      } else if (frame.type === CONTROL.ping) await socket.write(controlFrame(CONTROL.ping, frame.payload));
      else if (frame.type === CONTROL.synReply || frame.type === CONTROL.reset) return frame;
    }
  }

  // A server drops the data of a stream that it has not yet accepted, so each reply is awaited.
  async function open(stream: number, streamtype: string): Promise<void> {
    await socket.write(synStream(stream, { streamtype, port: String(port), requestid: '0' }));
    const reply = await next();
    if (reply?.is !== 'control' || reply.type !== CONTROL.synReply) throw protocolError('a refusal of a SPDY stream');
  }

  async function* read(): AsyncGenerator<Uint8Array> {
    // A kubelet may end the data before it says why, so both streams must end.
    const unended = new Set([ERRORS, DATA]);
    while (unended.size > 0) {
      const frame = await next();
      if (!frame) return;
      if (frame.is === 'data' && frame.stream === DATA && frame.payload.length > 0) yield frame.payload;
      if (frame.is === 'data' && frame.isLast) unended.delete(frame.stream);
      if (frame.is === 'control' && frame.type === CONTROL.reset) unended.delete(frame.payload.readUInt32BE(0));
    }
  }

  await open(ERRORS, 'error');
  await open(DATA, 'data');
  const data = read();
  return {
    [Symbol.asyncIterator]: () => data,
    write(bytes) {
      const count = Math.ceil(bytes.length / FRAME_SIZE);
      const parts = Array.from({ length: count }, (_, i) => bytes.subarray(i * FRAME_SIZE, (i + 1) * FRAME_SIZE));
      return socket.write(Buffer.concat(parts.map((part) => dataFrame(DATA, part))));
    },
    close: () => socket.close(),
  };
}
