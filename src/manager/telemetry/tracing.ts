import { context, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { RequestLabel } from '../../cache/tracking.ts';
import { ApiError } from '../../client/api-error.ts';
import type { Observer } from '../../engine/observer.ts';
import type { Causes } from '../../engine/run/causes.ts';
import type { Run } from '../../engine/run/run.ts';
import { messageOf } from '../../model/errors.ts';
import { changedFieldNames } from '../../engine/run/fields.ts';

const MAX_FIELDS = 16;

function causeOf({ resync, fresh, outside, changes }: Causes): string {
  if (resync) return 'resync';
  if (!fresh) return outside ? 'start' : 'retry';
  if (!outside) return 'own-write';
  return changes ? 'change' : 'wake-up';
}

/** Gives the process' OpenTelemetry provider a span for each run, with one below it for each of its requests. */
export function traceRuns(): Observer {
  const tracer = trace.getTracer('evenkeel');
  const spans = new WeakMap<Run, Span>();

  function traceRequest(run: Run, parent: Span, label: RequestLabel, reply: Promise<unknown>): void {
    const { verb, kind, namespace, name, subresource, cluster } = label;
    const attributes = {
      'k8s.namespace.name': namespace || undefined,
      'evenkeel.name': name,
      'evenkeel.cluster': cluster,
    };
    const title = `${verb} ${kind.kind}${subresource ? `/${subresource}` : ''}`;
    const span = tracer.startSpan(title, { kind: SpanKind.CLIENT, attributes }, trace.setSpan(ROOT_CONTEXT, parent));
    const fail = (error: unknown): void => {
      if (error instanceof ApiError) span.setAttribute('http.response.status_code', error.code);
      span.setStatus({ code: SpanStatusCode.ERROR, message: run.scrub(messageOf(error)) });
    };
    void reply.catch(fail).then(() => span.end());
  }

  return {
    began({ identity: { controller, cluster, kind, namespace, name } }, run) {
      // A run is often started by the timer of another, whose context it must not inherit.
      const span = tracer.startSpan(`reconcile ${controller}`, {}, ROOT_CONTEXT);
      spans.set(run, span);
      if (!span.isRecording()) return;
      span.setAttributes({
        'evenkeel.controller': controller,
        'evenkeel.cluster': cluster,
        'evenkeel.kind': kind,
        'k8s.namespace.name': namespace,
        'evenkeel.name': name,
        'evenkeel.cause': causeOf(run.causes),
        'evenkeel.changed': run.causes.changes?.flatMap(changedFieldNames).slice(0, MAX_FIELDS),
      });
      run.onRequest = (label, reply) => traceRequest(run, span, label, reply);
    },
    surround(run, call) {
      const span = spans.get(run);
      return span ? context.with(trace.setSpan(ROOT_CONTEXT, span), call) : call();
    },
    ended({ identity: { controller } }, run, outcome) {
      const span = spans.get(run);
      if (run.subject?.mode === 'finalize') span?.updateName(`finalize ${controller}`);
      span?.setAttribute('evenkeel.outcome', outcome.is);
      if (outcome.is === 'parked') span?.setAttribute('evenkeel.waits_for', run.scrub(outcome.waits[0]?.message ?? ''));
      if (outcome.is === 'failed' || outcome.is === 'terminal')
        span?.setStatus({ code: SpanStatusCode.ERROR, message: run.scrub(messageOf(outcome.error)) });
      span?.end();
    },
  };
}
