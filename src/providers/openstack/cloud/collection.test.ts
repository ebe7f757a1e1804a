import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clientRig } from '../../../../test/openstack/client-rig.ts';

function withNetworks(count) {
  const rig = clientRig({ pageSize: 2 });
  const made = Array.from({ length: count }, () => rig.standIn.create('networks', { name: 'n' }).id);
  const rewrite = (change) => {
    rig.intercept = async (request) => {
      const response = await rig.standIn.fetch(request);
      return new Response(request.method === 'GET' ? change(await response.text()) : response.body, response);
    };
  };
  return { ...rig, made, rewrite };
}

describe('A list', () => {
  it.each([0, 1, 2, 5])('of %i has all its pages, each asked for with the filter', async (count) => {
    const { cloud, made, sent } = withNetworks(count);
    expect((await cloud.networks.list({ name: 'n' })).map(({ id }) => id)).toEqual(made);
    expect(sent.filter(({ request }) => request.url.includes('?name=n'))).toHaveLength(Math.floor(count / 2) + 1);
  });

  it("follows Glance's pages too", async () => {
    const { cloud, standIn } = clientRig({ pageSize: 1 });
    standIn.add('images', { name: 'second', status: 'active' });
    expect((await cloud.images.list()).map(({ name }) => name)).toEqual(['node', 'second']);
  });

  it('stays with the endpoint, wherever the links point', async () => {
    const { cloud, sent, rewrite } = withNetworks(3);
    rewrite((text) => text.replace('https://cloud.test/network', 'http://elsewhere.test/other'));
    expect(await cloud.networks.list({ name: 'n' })).toHaveLength(3);
    expect(sent.filter(({ request }) => /elsewhere|other/.test(request.url))).toEqual([]);
  });

  it.each([
    ['a link has no marker', (text) => text.replace('marker=', 'offset='), 'its pages lead to no end'],
    [
      'the links go round',
      (text, made) => text.replace(/marker=[^"]+/, `marker=${made[0]}`),
      'its pages lead to no end',
    ],
    ['its marker is deleted', (text) => text.replace('marker=', 'marker=gone'), 'the list changed between pages'],
    ['the reply has no list', () => '{}', 'unexpected networks'],
  ])('fails, and is not cut short, when %s', async (_, change, message) => {
    const { cloud, made, rewrite } = withNetworks(5);
    rewrite((text) => change(text, made));
    await expect(cloud.networks.list()).rejects.toMatchObject({
      fault: 'unavailable',
      message: expect.stringContaining(message),
    });
  });

  it('finds exactly the servers of a name, whatever signs it has', async () => {
    const { cloud, standIn } = clientRig();
    const name = fc.string({
      unit: fc.constantFrom(...'aé.*+?^$|\\()[]{}&=# -'.split('')),
      minLength: 1,
      maxLength: 4,
    });
    await fc.assert(
      fc.asyncProperty(name, name, async (wanted, other) => {
        const all = [wanted, other, `${wanted}a`, wanted.replaceAll(/\W/g, 'a')];
        standIn.tables.servers.clear();
        for (const [id, each] of all.entries())
          standIn.tables.servers.set(`${id}`, { id: `${id}`, name: each, status: 'ACTIVE', volumes: [] });
        expect((await cloud.servers.list({ name: wanted })).map((server) => server.name)).toEqual(
          all.filter((each) => each === wanted),
        );
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

describe('An ID', () => {
  it('leads to no other path and no query', async () => {
    const { cloud, sent } = clientRig();
    for (const id of ['', '.', '..', '../ports', '\uD800'])
      await expect(cloud.networks.delete(id)).rejects.toMatchObject({ fault: 'invalid' });
    expect(sent).toEqual([]);
    expect(await cloud.networks.get('%2e%2e?a#b')).toBeUndefined();
    expect(sent.at(-1).request.url).toBe('https://cloud.test/network/v2.0/networks/%252e%252e%3Fa%23b');
  });
});
