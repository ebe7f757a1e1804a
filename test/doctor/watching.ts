import { EVENKEEL, launch } from '../support/command.ts';
import { eventually } from '../support/waiting.ts';

/** Starts `evenkeel doctor --watch`, and waits for its first report. */
export async function watching(kubeconfig: string, ...flags: string[]) {
  const { child, output, ended } = launch(process.execPath, [
    EVENKEEL,
    'doctor',
    '--watch',
    '--json',
    '--kubeconfig',
    kubeconfig,
    ...flags,
  ]);
  const reports = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await eventually(() => reports().length > 0 || child.exitCode !== null, 'doctor has listed the cluster');
  return {
    child,
    output,
    reports,
    /** Gives the last report, and every finding that it had at any time. */
    async stop() {
      child.kill('SIGINT');
      const { status, stderr } = await ended;
      const ever = reports().flatMap(({ at, findings }) =>
        findings.map(({ finding, object, message }) => `${at} ${finding} ${object}: ${message}`),
      );
      return { status, stderr, ever, last: reports().at(-1) };
    },
  };
}
