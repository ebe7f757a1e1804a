import type { Command } from 'commander';
import { duration, once } from '../flag-values.ts';
import type { DoctorFlags } from './doctor.ts';

/** Adds `doctor`, which passes its exit status to `exitWith`. */
export function addDoctorCommand(program: Command, exitWith: (status: number) => void): void {
  program
    .command('doctor')
    .description('watch a cluster, and report what spins or is stuck in it, under any controller; it only reads')
    .option('--kubeconfig <file>', 'the kubeconfig (default: as for kubectl)', once)
    .option('--context <name>', 'its context (default: the current one)', once)
    .option('-n, --namespace <name>', 'examine only this namespace (default: all)', once)
    .option('-A, --all-namespaces', 'examine all, which is the default')
    .option('--for <duration>', 'how long to watch (default: 1m, or with --watch until stopped)', duration)
    .option('--json', 'print one JSON object; with --watch, one on a line whenever the findings change')
    .option('--report <file>', 'write the report as one HTML file', once)
    .option('-w, --watch', 'keep running, print findings as they come and go, and serve a live page')
    .option(
      '--debug-bind-address <address>',
      'where to serve that page, or 0 (default: a free port on loopback); implies --watch',
      once,
    )
    .option(
      '--metrics-bind-address <address>',
      'where to serve /metrics, such as :8080 on loopback; implies --watch',
      once,
    )
    .option('--print-role', "print the read-only ClusterRole for this cluster's kinds, and end")
    .action(async (flags: DoctorFlags) => exitWith(await (await import('./doctor.ts')).doctor(flags)));
}
