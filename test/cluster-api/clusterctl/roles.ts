import { defineController, defineOperator, defineResource } from 'evenkeel';
import clusterApi from 'evenkeel/cluster-api';
import { providerApi } from 'evenkeel/cluster-api/provider';
import { Namespace } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { definitionOf } from '../../../src/cli/generate/definition.ts';
import { manifestsFor } from '../../../src/codegen/deployment/manifests.ts';
import { Admin } from '../../support/admin.ts';
import { asset, lacks } from '../../support/assets.ts';
import { launch } from '../../support/command.ts';
import { call } from '../../support/server.ts';
import { planes } from './rig.ts';

const Rack = defineResource({ ...providerApi('racks.example.com/v1'), kind: 'Rack', spec: z.object({}) });
const controllers = [defineController({ name: 'rack', for: Rack, reconcile() {} })];

export function roles() {
  it.skipIf(lacks(asset('kube-controller-manager')))(
    'let core manage the kinds of a provider in a group of its own',
    async () => {
      const { target } = planes;
      const admin = new Admin(target, 'roles');
      await admin.create(Namespace, 'roles');
      const flags = ['--controllers=clusterrole-aggregation-controller', '--leader-elect=false', '--secure-port=0'];
      launch(asset('kube-controller-manager'), [`--kubeconfig=${target.kubeconfig}`, ...flags]);
      async function install(operator) {
        const manifests = manifestsFor(
          await definitionOf(operator, undefined),
          { access: [] },
          { image: 'a', namespace: 'roles' },
        );
        for (const object of manifests)
          if (object.kind.startsWith('ClusterRole')) await admin.create(object, object.metadata.name, object);
      }
      async function coreMay(verb, group, resource) {
        const spec = { user: 'system:serviceaccount:roles:cluster-api', resourceAttributes: { verb, group, resource } };
        return (await call(target, 'POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).body.status
          .allowed;
      }
      await install(clusterApi);
      expect(await coreMay('create', 'racks.example.com', 'racks')).toBe(false);
      await install(defineOperator({ name: 'racks', controllers }));
      await expect.poll(() => coreMay('create', 'racks.example.com', 'racks')).toBe(true);
      expect(await coreMay('create', '', 'pods')).toBe(false);
    },
  );

  it('are never chosen by no label, which would be all of them', () => {
    expect(() => defineOperator({ name: 'racks', controllers, aggregateRoles: [{}] })).toThrow('must list labels');
  });
}
