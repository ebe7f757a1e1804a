import { describe, expect, it } from 'vitest';
import { clientRig, failure, IDENTITY, LOGIN, silence } from '../../../../test/openstack/client-rig.ts';
import { standInCloudsYaml } from '../../../../test/openstack/stand-in/index.ts';

describe('A token', () => {
  it('is shared by all runs with the same credentials, and by no others', async () => {
    const { connect, logins } = clientRig();
    await Promise.all([connect().ports.list(), connect().ports.list(), connect().images.list()]);
    await connect().ports.list();
    expect(logins()).toBe(1);
    const impostor = connect({ ...IDENTITY, cloudsYaml: standInCloudsYaml('a guess') });
    await expect(impostor.ports.list()).rejects.toMatchObject({ fault: 'credentials' });
  });

  it.each([
    [3_600_000, 3_300_000],
    [60_000, 30_000],
  ])('that lives %i ms is renewed after %i ms', async (tokenLife, renewal) => {
    const { cloud, clock, logins } = clientRig({ tokenLife });
    await cloud.ports.list();
    await clock.advance(renewal - 1);
    await cloud.ports.list();
    expect(logins()).toBe(1);
    await clock.advance(1);
    await cloud.ports.list();
    expect(logins()).toBe(2);
  });

  it("is kept though Keystone's clock is years behind", async () => {
    const rig = clientRig();
    rig.intercept = async (request) => {
      const response = await rig.standIn.fetch(request);
      return new Response((await response.text()).replaceAll('"2030-', '"2020-'), response);
    };
    await rig.cloud.ports.list();
    await rig.cloud.ports.list();
    expect(rig.logins()).toBe(1);
  });

  it('is renewed once after a 401, for all who meet it, and not again for the same call', async () => {
    const { cloud, standIn, logins } = clientRig();
    await cloud.ports.list();
    standIn.revokeTokens();
    await Promise.all([cloud.ports.list(), cloud.networks.list(), cloud.servers.list()]);
    expect(logins()).toBe(2);
    standIn.failures.push({ on: /ports/, status: 401 });
    await expect(cloud.ports.list()).rejects.toMatchObject({ fault: 'credentials' });
    expect(logins()).toBe(3);
  });

  it('is asked for once in 10 s while the password is refused, and comes when that is fixed', async () => {
    const { cloud, standIn, clock, logins } = clientRig({ password: 'another' });
    for (let call = 0; call < 5; call++) await expect(cloud.ports.list()).rejects.toThrow('Keystone refuses');
    expect(logins()).toBe(1);
    standIn.settings.password = 'open-sesame';
    await clock.advance(10_000);
    expect(await cloud.ports.list()).toEqual([]);
  });

  it('is asked for again at once after an outage, which is no unknown outcome of the create', async () => {
    const { cloud, standIn } = clientRig();
    standIn.failures.push({ on: /tokens/, status: 503, times: 1 });
    await expect(cloud.networks.create({})).rejects.toMatchObject({ fault: 'unavailable' });
    expect(await cloud.ports.list()).toEqual([]);
  });

  it('is replaced after a minute if its catalog lacks a service that is needed', async () => {
    const { cloud, standIn, clock, logins } = clientRig({ without: ['load-balancer'] });
    await expect(cloud.pools.list()).rejects.toMatchObject({ fault: 'unsupported' });
    standIn.settings.without = [];
    await failure(cloud.pools.list());
    expect(logins()).toBe(1);
    await clock.advance(60_000);
    await failure(cloud.pools.list());
    expect(await cloud.pools.list()).toEqual([]);
  });

  it('is kept for the 256 credentials that were used last', async () => {
    const { connect, logins } = clientRig();
    let count = 0;
    for (const [others, expected] of [
      [0, 1],
      [255, 1],
      [255, 1],
      [256, 2],
    ]) {
      for (let other = 0; other < others; other++) connect({ ...IDENTITY, region: `other-${count++}` });
      await connect().projectId();
      expect(logins()).toBe(expected);
    }
  });

  it('still comes for the others when the run that asked for it is aborted', async () => {
    const rig = clientRig();
    rig.intercept = (request) =>
      Promise.race([silence(request), new Promise((go) => rig.clock.after(1000, () => go(undefined)))]);
    const [first, second] = [failure(rig.cloud.projectId()), rig.connect().projectId()];
    rig.run.abort('deleted');
    expect(await first).toBe('deleted');
    await rig.clock.advance(1000);
    await second;
    expect(rig.sent).toHaveLength(1);
  });

  it('is no longer waited for when the operator stops', async () => {
    const rig = clientRig();
    rig.intercept = silence;
    const waiting = failure(rig.cloud.projectId());
    rig.operator.abort('stopped');
    expect([await waiting, rig.clock.pending]).toEqual(['stopped', 0]);
  });
});

describe("Nova's microversion", () => {
  const versions = ({ sent }) => sent.flatMap(({ request }) => request.headers.get('openstack-api-version') ?? []);

  it.each([
    [93, '2.60'],
    [55, '2.55'],
  ])('is found out once: of a Nova at 2.%i, it is %s', async (max, version) => {
    const rig = clientRig({ microversions: { min: 1, max } });
    await rig.cloud.servers.list();
    await rig.connect().zones.list();
    await rig.cloud.ports.list();
    expect(versions(rig)).toEqual([`compute ${version}`, `compute ${version}`]);
    expect(rig.standIn.requests.filter((request) => request === 'GET /compute/v2.1/')).toHaveLength(1);
  });

  it.each([
    [1, 52],
    [61, 100],
  ])('cannot be agreed with a Nova from 2.%i to 2.%i', async (min, max) => {
    const { cloud, standIn } = clientRig({ microversions: { min, max } });
    await expect(cloud.servers.list()).rejects.toMatchObject({
      fault: 'unsupported',
      message: `Nova speaks the microversions 2.${min} to 2.${max}, and one from 2.53 to 2.60 is needed`,
    });
    expect(standIn.requests).toEqual([LOGIN, 'GET /compute/v2.1/']);
  });

  it('is the oldest where the versions are hidden, and is not guessed in an outage', async () => {
    const rig = clientRig();
    rig.standIn.failures.push({ on: /v2\.1\/$/, status: 502, times: 1 }, { on: /v2\.1\/$/, status: 403 });
    await expect(rig.cloud.servers.list()).rejects.toMatchObject({ fault: 'unavailable' });
    await rig.cloud.servers.list();
    expect(versions(rig)).toEqual(['compute 2.53']);
  });

  it('is found out again after a 406', async () => {
    const { cloud, standIn } = clientRig();
    await cloud.servers.list();
    standIn.settings.microversions.max = 54;
    await expect(cloud.servers.list()).rejects.toMatchObject({ fault: 'unsupported', status: 406 });
    expect(await cloud.servers.list()).toEqual([]);
  });
});
