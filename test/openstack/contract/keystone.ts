import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { type NewRig, outcome, type Rig } from './rig.ts';

function changed(rig: Rig, change: (entry) => void) {
  const file = parse(rig.identity.cloudsYaml);
  change(file.clouds.evenkeel);
  return rig.connect({ ...rig.identity, cloudsYaml: stringify(file) });
}

export function keystoneContract(newRig: NewRig): void {
  describe('Keystone', () => {
    it('takes a password or an application credential, for the same project', async () => {
      const rig = await newRig();
      const { id, secret } = await rig.applicationCredential();
      const cloud = changed(rig, (entry) => {
        entry.auth_type = 'v3applicationcredential';
        entry.interface = 'internal';
        Object.assign(entry.auth, { application_credential_id: id, application_credential_secret: secret });
      });
      expect(await cloud.projectId()).toBe(await rig.cloud.projectId());
      expect(await cloud.ports.list()).toEqual([]);
    });

    it('refuses a wrong password, user or project, and tells of a missing project or region', async () => {
      const rig = await newRig();
      for (const key of ['password', 'username', 'project_name']) {
        const cloud = changed(rig, ({ auth }) => (auth[key] = 'wrong'));
        await expect(cloud.ports.list()).rejects.toMatchObject({ fault: 'credentials', status: 401 });
      }
      await expect(changed(rig, ({ auth }) => delete auth.project_name).ports.list()).rejects.toThrow(
        'names no project',
      );
      const elsewhere = rig.connect({ ...rig.identity, region: 'Mars' });
      await expect(elsewhere.ports.list()).rejects.toThrow('in the region Mars, only in RegionOne');
    });

    it('has a token that no longer counts refused before a create takes effect', async () => {
      const rig = await newRig();
      const statuses = [];
      let spoil = true;
      const cloud = rig.connect(rig.identity, async (url, init) => {
        const token = init.headers['x-auth-token'];
        if (token && spoil) await rig.revoke(token);
        spoil &&= !token;
        const response = await rig.fetch(url, init);
        statuses.push(response.status);
        return response;
      });
      expect(await outcome(cloud.networks.create({ name: 'once' }))).toBe('success');
      expect(statuses).toEqual([201, 401, 201, 201]);
      expect(await cloud.networks.list({ name: 'once' })).toHaveLength(1);
    });
  });
}
