import { expect, it } from 'vitest';
import { webhookAddress } from './webhook-caller.ts';

const service = (name, targetPort) => ({
  object: { kind: 'Service', metadata: { name, namespace: 'system' }, spec: { ports: [{ port: 443, targetPort }] } },
});

it.for([
  [{ url: 'https://hooks.example.com:8443/check' }, { port: 8443, path: '/check' }],
  [{ service: { name: 'given', namespace: 'system', path: '/check' } }, { port: 10_250, path: '/check' }],
  [{ service: { name: 'named-port', namespace: 'system' } }, { port: 9443, path: '/' }],
  [{ service: { name: 'absent', namespace: 'system', path: '/check' } }, { port: 9443, path: '/check' }],
])('the webhook %j is called on loopback at %j', ([config, address]) => {
  expect(webhookAddress(config, [service('given', 10_250), service('named-port', 'https')])).toEqual(address);
});
