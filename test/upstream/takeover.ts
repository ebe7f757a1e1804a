import { onTestFinished } from 'vitest';
import { evenkeel } from '../support/command.ts';
import { runDeployments } from './deployments.ts';
import { Management } from './management.ts';
import { MANAGERS } from './programs.ts';

export const PROGRAMS = [...MANAGERS, 'test-provider'] as const;

/** A management cluster in which upstream's managers run as Deployments, until the test ends, and the command for it. */
export async function underUpstream() {
  const management = await Management.create();
  onTestFinished(() => management.close());
  await management.install(PROGRAMS, { all: true });
  await management.start('garbage-collector');
  runDeployments(management);
  const takeover = (...flags) =>
    evenkeel(['cluster', 'takeover', '--kubeconfig', management.server.kubeconfig, '--yes', ...flags]);
  return { management, admin: management.admin, takeover };
}
