import { describe, expect, inject, it } from 'vitest';
import { evenkeel } from '../support/command.ts';
import { kubeconfigOf } from '../support/connection.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { lacksServer, world } from '../support/world.ts';

describe.skipIf(lacksServer())('A kubeconfig with no authority', () => {
  it('trusts those in NODE_EXTRA_CA_CERTS', async () => {
    const { url, ca, token } = inject('server');
    const { namespace } = await world();
    const path = scratchFolder({ ca, config: kubeconfigOf({ server: url }, { token }) });
    const args = ['run', 'examples/website/operator.ts', '--kubeconfig', path('config'), '-n', namespace];
    const run = (timeout, NODE_EXTRA_CA_CERTS) =>
      evenkeel([...args, '--until-settled', '--timeout', timeout], { env: { NODE_EXTRA_CA_CERTS } });
    const [without, trusting] = await Promise.all([run('3s', ''), run('30s', path('ca'))]);
    expect(without.stdout).toContain('its certificate is not trusted');
    expect(trusting.stdout).toMatch(/^Settled[^;]*$/m);
    expect(trusting.stdout).not.toContain('unreachable');
  });
});
