import { Counter, Gauge, Registry } from 'prom-client';
import { http } from '../../../client/node/node-http.ts';
import { type BindAddress, listen, type Listener } from '../../../manager/serving/listen.ts';
import type { Report } from '../report.ts';

const FINDINGS = ['spin', 'fight', 'stall', 'failing', 'unknown-kind', 'invalid', 'forbidden'];

/** A report as metrics. They name no object, so their number does not grow with the cluster. */
export function metricsOf(report: Report): Registry {
  const registry = new Registry();
  const options = (name: string, help: string) => ({ name: `evenkeel_doctor_${name}`, help, registers: [registry] });
  const findings = new Gauge({ ...options('findings', 'Findings, each of one cause'), labelNames: ['finding'] });
  const objects = new Gauge({
    ...options('affected_objects', 'Objects with a finding'),
    labelNames: ['finding', 'kind'],
  });
  for (const finding of FINDINGS) findings.set({ finding }, 0);
  for (const { finding, kind, count } of report.findings) {
    findings.inc({ finding });
    objects.inc({ finding, kind }, count);
  }
  new Gauge(options('complete', '1 if all could be read that should have been')).set(Number(report.complete));
  new Gauge(options('examined_objects', 'Objects whose metadata is watched')).set(report.examined.objects);
  new Gauge(options('report_timestamp_seconds', 'When the cluster was last judged')).set(Date.parse(report.at) / 1000);
  new Counter(options('requests_total', 'Requests to the API server')).inc(report.load.requests);
  new Counter(options('received_bytes_total', 'Bytes in its replies')).inc(report.load.bytes);
  return registry;
}

/** Serves `/metrics` over plain HTTP, by default on loopback. To review a scraper's token, doctor would have to POST. */
export function serveMetrics(address: BindAddress, latest: () => Report | undefined): Promise<Listener> {
  return listen(http.createServer(), { ...address, host: address.host ?? '127.0.0.1' }, async (path) => {
    const report = latest();
    if (path !== '/metrics') return { status: 404, text: 'ask for /metrics\n' };
    // Zeros would say that the cluster is healthy.
    if (!report) return { status: 503, text: 'the objects are being listed\n' };
    const registry = metricsOf(report);
    return { status: 200, text: await registry.metrics(), type: registry.contentType };
  });
}
