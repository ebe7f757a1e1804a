import { describe, expect, it } from 'vitest';
import { endpointOf } from './catalog.ts';

const entry = (type, ...endpoints) => ({
  type,
  endpoints: endpoints.map(([url, region_id = 'One', face = 'public']) => ({ url, region_id, interface: face })),
});
const find = (service, catalog, wanted = {}) =>
  endpointOf(service, { catalog, projectId: 'p' }, { region: undefined, interface: 'public', ...wanted });

describe('The catalog', () => {
  it.each([
    ['Neutron', 'network', ':9696/', ':9696/v2.0'],
    ['Neutron', 'network', '/networking/v2.0/', '/networking/v2.0'],
    ['Nova', 'compute', '/v2.1/p', '/v2.1/p'],
    ['Nova', 'compute', '/compute', '/compute/v2.1'],
    ['Glance', 'image', '', '/v2'],
    ['Cinder', 'block-storage', '/volume', '/volume/v3/p'],
    ['Cinder', 'volumev3', '/v3/p', '/v3/p'],
    ['Octavia', 'load-balancer', '/v2.0', '/v2.0'],
  ])('gives %s, as %s at %j, the root %s', (service, type, given, root) => {
    expect(find(service, [entry(type, [`https://c.test${given}`])])).toBe(`https://c.test${root}`);
  });

  it('is searched by region and interface, and no region is guessed', () => {
    const catalog = [
      entry('image', ['https://a.test'], ['https://b.test', 'Two'], ['https://c.test', 'Two', 'internal']),
    ];
    expect(find('Glance', catalog, { region: 'Two' })).toBe('https://b.test/v2');
    expect(find('Glance', catalog, { interface: 'internal' })).toBe('https://c.test/v2');
    expect(() => find('Glance', catalog)).toThrow('Glance is in several regions; choose one of One, Two');
    expect(() => find('Glance', catalog, { interface: 'admin' })).toThrow('has no admin endpoint of Glance');
    expect(() => find('Glance', [entry('image', ['file:///images'])])).toThrow('no HTTP address');
  });
});
