import { describe, expect, it } from 'vitest';
import { callCountsOf, failedCalls } from './webhook-calls.ts';

const reading = (failed: number, all: number, started = 1) =>
  callCountsOf([
    `apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error",name="a",operation="CREATE"} ${failed}`,
    `apiserver_admission_webhook_rejection_count{error_type="no_error",name="a",operation="CREATE"} ${all - failed}`,
    `apiserver_admission_webhook_request_total{code="500",name="a"} ${all}`,
    `process_start_time_seconds ${started}`,
  ]);

describe('failedCalls', () => {
  it('counts calls that keep failing', () => {
    expect(failedCalls([reading(1, 5), reading(3, 7), reading(4, 8)], 'a')).toBe(3);
  });

  it.for([
    ['a restart', [reading(1, 5), reading(3, 7), reading(3, 7)]],
    ['a webhook that also answers, if only to deny', [reading(1, 5), reading(3, 8), reading(4, 9)]],
    ['the counts of another API server', [reading(1, 5), reading(3, 7, 2), reading(4, 8)]],
  ])('takes %s for no failure', ([, readings]) => {
    expect(failedCalls(readings, 'a')).toBe(0);
  });
});
