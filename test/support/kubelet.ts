import { createServer } from 'node:https';
import { connect } from 'node:net';
import { WebSocketServer } from 'ws';
import { issueCertificate } from './certificates.ts';
import { serveOnLoopback } from './connection.ts';
import { serveSpdy } from './spdy.ts';

/**
 * Speaks a kubelet's side of port-forwarding over WebSockets and SPDY. `ports` maps `NAMESPACE/POD:PORT` to a port on loopback;
 * for any other, it reports a failure on the error channel. `pods.exec` and `pods.logs` answer those requests. With
 * `pods.spdyOnly`, it refuses WebSockets.
 */
export async function standInKubelet(ports: Record<string, number>, pods = {}) {
  const server = createServer(await issueCertificate('kubelet'), (request, response) =>
    pods.logs(new URL(request.url, 'https://kubelet'), response),
  );
  const handleProtocols = (offered) =>
    ['v5.channel.k8s.io', 'v4.channel.k8s.io'].find((one) => offered.has(one)) ?? false;
  const sockets = new WebSocketServer({ noServer: true, handleProtocols });
  server.on('upgrade', (request, socket, head) => {
    if (request.headers['x-stream-protocol-version'] === 'portforward.k8s.io')
      serveSpdy(socket, (port) => ports[`${request.url.split('?')[0].replace('/portForward/', '')}:${port}`]);
    else if (pods.spdyOnly) socket.end('HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n');
    else sockets.handleUpgrade(request, socket, head, (client) => sockets.emit('connection', client, request));
  });
  sockets.on('connection', (client, request) => {
    const url = new URL(request.url, 'https://kubelet');
    const port = Number(url.searchParams.get('port'));
    const send = (channel, bytes) => client.send(Buffer.concat([Buffer.of(channel), bytes]));
    if (url.pathname.startsWith('/exec/')) {
      const [namespace, pod, container] = url.pathname.split('/').slice(2);
      const exit = (code) => {
        const causes = [{ reason: 'ExitCode', message: String(code) }];
        send(
          3,
          Buffer.from(JSON.stringify(code === 0 ? { status: 'Success' } : { status: 'Failure', details: { causes } })),
        );
        client.close();
      };
      const print = (text, channel = 1) => send(channel, Buffer.from(text));
      const command = url.searchParams.getAll('command');
      return pods.exec({ namespace, pod, container, command, print, exit, client });
    }
    for (const channel of [0, 1]) send(channel, Buffer.of(port % 256, port >> 8));
    const target = ports[`${url.pathname.replace('/portForward/', '')}:${port}`];
    if (!target) {
      send(1, Buffer.from(`nothing listens on ${port}`));
      return client.close();
    }
    const socket = connect(target, '127.0.0.1');
    socket.on('data', (bytes) => send(0, bytes)).on('error', (error) => send(1, Buffer.from(error.message)));
    socket.on('close', () => client.close());
    client.on('message', (message) => message[0] === 0 && socket.write(message.subarray(1)));
    client.on('close', () => socket.destroy());
  });
  return serveOnLoopback(server);
}
