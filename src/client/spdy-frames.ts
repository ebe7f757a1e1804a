// The few frames of SPDY/3.1 that a port-forward needs. No maintained library speaks this protocol. Kubernetes'
// implementation has no flow control, so this has none either.

import { protocolError } from './http.ts';

export const CONTROL = { synStream: 1, synReply: 2, reset: 3, ping: 6 } as const;

export type Frame =
  | { readonly is: 'data'; readonly stream: number; readonly isLast: boolean; readonly payload: Buffer }
  | { readonly is: 'control'; readonly type: number; readonly payload: Buffer };

/** The control bit, and the version 3. */
const CONTROL_START = 0x8003;
const FIN = 1;
const HEADER_BYTES = 8;
const MAX_PAYLOAD = 2 ** 20;
const ZLIB_HEADER = Buffer.of(0x78, 0x01);

export function dataFrame(stream: number, payload: Uint8Array): Buffer {
  return Buffer.concat([uint32(stream), uint32(payload.length), payload]);
}

export function controlFrame(type: number, payload: Uint8Array): Buffer {
  return Buffer.concat([uint32(CONTROL_START * 2 ** 16 + type), uint32(payload.length), payload]);
}

/**
 * Opens a stream. The headers of all a connection's streams form one zlib stream, which stream 1 begins. They are sent
 * as stored blocks, which need no compressor, each followed by the empty block that makes a reader flush.
 */
export function synStream(stream: number, headers: Readonly<Record<string, string>>): Buffer {
  const texts = Object.entries(headers).flatMap((pair) => pair.map((text) => Buffer.from(text)));
  const block = Buffer.concat([uint32(texts.length / 2), ...texts.flatMap((text) => [uint32(text.length), text])]);
  const compressed = [...(stream === 1 ? [ZLIB_HEADER] : []), storedBlock(block), storedBlock(Buffer.of())];
  // The six zeros are the associated stream, the priority and the slot.
  return controlFrame(CONTROL.synStream, Buffer.concat([uint32(stream), Buffer.alloc(6), ...compressed]));
}

/** Splits what arrives into frames. */
export async function* framesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Frame, void> {
  let unread = Buffer.of();
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= HEADER_BYTES) {
      const [isControl, length] = [unread.readInt8(0) < 0, unread.readUIntBE(5, 3)];
      if (isControl && unread.readUInt16BE(0) !== CONTROL_START) throw protocolError('something that is not SPDY/3');
      if (length > MAX_PAYLOAD) throw protocolError(`a SPDY frame of over ${MAX_PAYLOAD / 2 ** 20} MiB`);
      if (unread.length < HEADER_BYTES + length) break;
      const payload = unread.subarray(HEADER_BYTES, HEADER_BYTES + length);
      yield isControl
        ? { is: 'control', type: unread.readUInt16BE(2), payload }
        : { is: 'data', stream: unread.readUInt32BE(0), isLast: (unread.readUInt8(4) & FIN) !== 0, payload };
      unread = unread.subarray(HEADER_BYTES + length);
    }
  }
  if (unread.length > 0) throw protocolError('a SPDY frame that was cut short');
}

function storedBlock(bytes: Buffer): Buffer {
  const header = Buffer.alloc(5);
  header.writeUInt16LE(bytes.length, 1);
  header.writeUInt16LE(0xffff - bytes.length, 3);
  return Buffer.concat([header, bytes]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
