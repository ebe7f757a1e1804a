import { getEventListeners } from 'node:events';
import { createServer } from 'node:https';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { clientRig, failure, IDENTITY, silence } from '../../../../test/openstack/client-rig.ts';
import { issueCertificate } from '../../../../test/support/certificates.ts';
import { serveOnLoopback } from '../../../../test/support/connection.ts';
import { ManualClock } from '../../../../test/support/manual-clock.ts';
import { createFetch } from '../../../client/node/outside-fetch.ts';
import { Clouds } from './index.ts';

async function loggedIn() {
  const rig = clientRig();
  await rig.cloud.zones.list();
  rig.sent.length = 0;
  return { rig, ...rig, times: () => rig.sent.map(({ at }) => at) };
}

describe('A rate limit', () => {
  it.each([
    [429, '3', [0, 3000]],
    [429, 'Tue, 01 Jan 2030 00:00:07 GMT', [0, 7000]],
    [429, 'soon', [0, 1000]],
    [413, '2', [0, 2000]],
  ])('with %i and Retry-After %j is waited out, and the create is made once', async (status, after, expected) => {
    const { cloud, standIn, clock, times } = await loggedIn();
    standIn.failures.push({ on: /POST/, status, headers: { 'retry-after': after }, times: 1 });
    await Promise.all([cloud.networks.create({ name: 'n' }), clock.advance(60_000)]);
    expect(times()).toEqual(expected);
    expect(standIn.tables.networks.where('name', 'n')).toHaveLength(1);
  });

  it('that goes on is tried four times, at doubling intervals', async () => {
    const { cloud, standIn, clock, times } = await loggedIn();
    standIn.failures.push({ on: /ports/, status: 429 });
    const [error] = await Promise.all([failure(cloud.ports.list()), clock.advance(60_000)]);
    expect(error).toMatchObject({ fault: 'rate-limit', retryAfter: 8000 });
    expect(times()).toEqual([0, 1000, 3000, 7000]);
  });

  it('that is long holds no run, and is kept by other runs for that service alone', async () => {
    const { cloud, connect, standIn, clock, times } = await loggedIn();
    standIn.failures.push({ on: /ports/, status: 429, headers: { 'retry-after': '120' }, times: 1 });
    await expect(cloud.ports.list()).rejects.toMatchObject({ fault: 'rate-limit', retryAfter: 120_000 });
    await clock.advance(20_000);
    await expect(connect().networks.list()).rejects.toMatchObject({ fault: 'rate-limit', retryAfter: 100_000 });
    await connect().images.list();
    await clock.advance(100_000);
    await cloud.ports.list();
    expect(times()).toEqual([0, 20_000, 120_000]);
  });

  it("is not what Cinder's 413 for a quota is", async () => {
    const { cloud, standIn, times } = await loggedIn();
    const message = 'VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota.';
    standIn.failures.push({ on: /volumes/, status: 413, headers: { 'retry-after': '0' }, message });
    await expect(cloud.volumes.create({ size: 9 })).rejects.toMatchObject({ fault: 'quota' });
    expect(times()).toEqual([0]);
  });
});

describe('A request with no proper answer', () => {
  const MISHAPS = {
    'a lost reply': () => Promise.reject(new TypeError('fetch failed', { cause: new Error('other side closed') })),
    "a gateway's time-out": () => new Response('<html>', { status: 504 }),
    'a 503 with Retry-After': () => new Response('', { status: 503, headers: { 'retry-after': '1' } }),
    'half a reply': () => new Response('{"network', { status: 201 }),
    'a redirect': () => new Response(null, { status: 303, headers: { location: 'https://elsewhere.test' } }),
    silence,
  };

  it.each(Object.entries(MISHAPS))(
    'as with %s, is sent once, and of unknown outcome if it writes',
    async (_, mishap) => {
      const { rig, cloud, clock, times } = await loggedIn();
      rig.intercept = mishap;
      const errors = Promise.all([
        failure(cloud.networks.create({})),
        failure(cloud.networks.list()),
        failure(cloud.networks.get('a')),
      ]);
      await clock.advance(30_000);
      expect((await errors).map(({ fault }) => fault)).toEqual(['unknown-outcome', 'unavailable', 'unavailable']);
      expect([times(), clock.pending]).toEqual([[0, 0, 0], 0]);
    },
  );

  it('is given up when the reply has no end', async () => {
    const { rig, cloud } = await loggedIn();
    const chunk = new Uint8Array(2 ** 20);
    rig.intercept = () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(chunk) }));
    await expect(cloud.ports.list()).rejects.toThrow('longer than 32 MiB');
  });

  it.each(['404 page not found', '{"message":"no Route matched with those values"}'])(
    "is no absence, if a proxy's 404 says %s",
    async (text) => {
      const { rig, cloud } = await loggedIn();
      rig.intercept = () => new Response(text, { status: 404 });
      for (const call of [cloud.servers.get('a'), cloud.servers.delete('a')].map(failure))
        expect(await call).toMatchObject({ fault: 'unavailable' });
    },
  );
});

describe("The run's signal", () => {
  it('ends a request, and lets no other begin', async () => {
    const { rig, cloud, run, clock, sent } = await loggedIn();
    rig.intercept = silence;
    const call = failure(cloud.networks.create({}));
    await clock.advance(1);
    run.abort('deleted');
    expect([await call, await failure(cloud.ports.list())]).toEqual(['deleted', 'deleted']);
    expect([sent.length, clock.pending]).toEqual([1, 0]);
  });

  it('ends the pause for a rate limit', async () => {
    const { cloud, standIn, run, clock, sent } = await loggedIn();
    standIn.failures.push({ on: /ports/, status: 429 });
    const call = failure(cloud.ports.list());
    await clock.advance(500);
    run.abort('deleted');
    expect([await call, sent.length, clock.pending]).toEqual(['deleted', 1, 0]);
  });

  it("is left with no listener, nor is the operator's", async () => {
    const { run, operator } = await loggedIn();
    expect([run, operator].flatMap(({ signal }) => getEventListeners(signal, 'abort'))).toEqual([]);
  });
});

describe('An error', () => {
  it.each([400, 401, 500])(
    'of status %i holds no password, token or user data that the cloud quotes',
    async (status) => {
      const { rig, cloud, connect } = await loggedIn();
      const quote = async (request) => {
        const message = `Bad: ${request.headers.get('x-auth-token')} ${await request.text()}`;
        return Response.json({ error: { message } }, { status });
      };
      rig.intercept = (request) => (request.url.includes('servers') ? quote(request) : undefined);
      const ofNova = await failure(cloud.servers.boot({ name: 's', user_data: 'c2VjcmV0' }));
      rig.intercept = quote;
      const ofKeystone = await failure(connect({ ...IDENTITY, region: 'RegionOne' }).projectId());
      expect(ofNova.message).toContain('Bad: *** {"server":{"name":"s","user_data":"***"}}');
      expect(ofKeystone.message).toContain(`status ${status}`);
      expect(inspect([ofNova, ofKeystone, cloud], { depth: null })).not.toMatch(/sesame|gAAAAA|c2VjcmV0/);
    },
  );

  it("is one short line that stays the same, and does not pass on a stranger's page", async () => {
    const { rig, cloud, standIn } = await loggedIn();
    const message = `Failed\n(Request-ID: req-${crypto.randomUUID()})<br /><br />${'x'.repeat(5000)}`;
    standIn.failures.push({ on: /ports/, status: 400, message });
    await expect(cloud.ports.create({})).rejects.toThrow(
      /^Neutron refuses to create the port: Failed \(Request-ID: req-…\) x{300,400}$/,
    );
    rig.intercept = () => new Response('an inner page', { status: 403 });
    await expect(cloud.ports.list()).rejects.toThrow(/^Neutron refuses to list ports: status 403$/);
  });
});

describe('Over real TLS', () => {
  async function redirectingKeystone() {
    const authority = await issueCertificate('authority');
    const paths = [];
    const { port } = await serveOnLoopback(
      createServer(authority, (request, reply) => {
        paths.push(request.url);
        reply.writeHead(307, { location: '/elsewhere' }).end();
      }),
    );
    const { fetch, close } = createFetch();
    onTestFinished(close);
    const { signal } = new AbortController();
    const clouds = new Clouds({ fetch, clock: new ManualClock(), random: () => 0, signal });
    const cloudsYaml = IDENTITY.cloudsYaml.replace('cloud.test', `127.0.0.1:${port}`);
    const logIn = async (more) =>
      (await failure(clouds.connect({ ...IDENTITY, cloudsYaml, ...more }, signal).projectId())).message;
    return { logIn, paths, cloudsYaml, cacert: authority.cert };
  }

  it('the password does not go to an http:// address', async () => {
    const { logIn, cloudsYaml } = await redirectingKeystone();
    expect(await logIn({ cloudsYaml: cloudsYaml.replace('https:', 'http:') })).toContain('--allow-plain-http');
  });

  it('the password goes only to a server that is trusted, and not to where that redirects', async () => {
    const { logIn, paths, cloudsYaml, cacert } = await redirectingKeystone();
    expect(await logIn({})).toContain(
      "its certificate is not trusted (DEPTH_ZERO_SELF_SIGNED_CERT); put its CA in the Secret's",
    );
    expect(paths).toEqual([]);
    expect(await logIn({ cacert })).toContain('it redirects');
    expect(await logIn({ cloudsYaml: cloudsYaml.replace('"region_name"', '"verify":false,$&') })).toContain(
      'it redirects',
    );
    expect(paths).toEqual(['/identity/v3/auth/tokens', '/identity/v3/auth/tokens']);
  });
});
