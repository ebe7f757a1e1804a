import { connect } from 'node:net';
import { constants, deflateSync, inflateSync } from 'node:zlib';

const word = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const frame = (first, flags, payload) => Buffer.concat([word(first), word(flags * 2 ** 24 + payload.length), payload]);
const control = (type, payload) => frame(0x80030000 + type, 0, payload);

/**
 * Speaks a kubelet's side of port-forwarding over SPDY, on an upgraded socket. `targetOf` gives the port on loopback
 * for the one that is asked for. It sends a ping, and forwards nothing until that is answered.
 */
export function serveSpdy(socket, targetOf: (port: string) => number | undefined): void {
  const streams = {};
  let [unread, compressed, inflated] = [Buffer.of(), Buffer.of(), 0];
  let onward;

  function accept(payload) {
    compressed = Buffer.concat([compressed, payload.subarray(10)]);
    const all = inflateSync(compressed, { finishFlush: constants.Z_SYNC_FLUSH });
    const texts = [];
    for (let at = inflated + 4; at < all.length; at += 4 + all.readUInt32BE(at))
      texts.push(all.toString('utf8', at + 4, at + 4 + all.readUInt32BE(at)));
    inflated = all.length;
    const header = (name) => texts[texts.indexOf(name) + 1];
    streams[header('streamtype')] = payload.readUInt32BE(0);
    socket.write(control(2, Buffer.concat([payload.subarray(0, 4), deflateSync(word(0))])));
    if (header('streamtype') !== 'data') return;
    const end = (error = '') => {
      socket.write(frame(streams.data, 1, Buffer.of()));
      socket.write(frame(streams.error, 1, Buffer.from(error)));
    };
    const target = targetOf(header('port'));
    if (!target) return end(`nothing listens on ${header('port')}`);
    onward = connect(target, '127.0.0.1').pause();
    onward.on('data', (bytes) => socket.write(frame(streams.data, 0, bytes)));
    onward.on('error', () => undefined).on('close', () => end());
    socket.write(control(6, word(2)));
  }

  socket.on('end', () => socket.destroy()).on('close', () => onward?.destroy());
  socket.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    while (unread.length >= 8 && unread.length >= 8 + unread.readUIntBE(5, 3)) {
      const [first, payload] = [unread.readUInt32BE(0), unread.subarray(8, 8 + unread.readUIntBE(5, 3))];
      unread = unread.subarray(8 + payload.length);
      if (first === 0x80030001) accept(payload);
      else if (first === 0x80030006) onward.resume();
      else if (first === streams.data) onward?.write(payload);
    }
  });
  const headers = ['Connection: Upgrade', 'Upgrade: SPDY/3.1', 'X-Stream-Protocol-Version: portforward.k8s.io'];
  socket.write(['HTTP/1.1 101 Switching Protocols', ...headers, '', ''].join('\r\n'));
}
