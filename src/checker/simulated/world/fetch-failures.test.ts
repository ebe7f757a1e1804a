import { once } from 'node:events';
import { createServer } from 'node:net';
import { Agent, fetch } from 'undici';
import { describe, expect, it, onTestFinished } from 'vitest';
import { headersTimeout, refused, socketClosed, thrownByStandIn } from './fetch-failures.ts';

const shape = ({ name, message, cause }) => [name, message, cause.name, cause.code, cause.message];

async function listening(onRequest) {
  const server = createServer((socket) => socket.on('error', () => undefined).once('data', () => onRequest(socket)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, url: `http://127.0.0.1:${server.address().port}/` };
}

function realFailure(url, options = {}) {
  const dispatcher = new Agent(options);
  onTestFinished(() => dispatcher.destroy());
  return fetch(url, { method: 'POST', dispatcher }).catch(shape);
}

describe('A simulated fetch fails as undici does', () => {
  it('when the server never answers', async () => {
    const { url } = await listening(() => undefined);
    expect(shape(headersTimeout())).toEqual(await realFailure(url, { headersTimeout: 1 }));
  });

  it('when the server closes the connection', async () => {
    const { url } = await listening((socket) => socket.end());
    expect(shape(socketClosed())).toEqual(await realFailure(url));
  });

  it('when nothing listens', async () => {
    const { server, url } = await listening(() => undefined);
    await once(server.close(), 'close');
    expect(shape(refused(url))).toEqual(await realFailure(url));
  });
});

it("keeps the network's code of an error that the stand-in throws", () => {
  const codes = [{ code: 'ENOTFOUND' }, { code: 'ERR_ASSERTION' }, { message: 'ECONNREFUSED' }].map(
    (fields) => thrownByStandIn(Object.assign(new Error('no'), fields), 'https://cloud.example').cause.code,
  );
  expect(codes).toEqual(['ENOTFOUND', 'UND_ERR_SOCKET', 'ECONNREFUSED']);
});
