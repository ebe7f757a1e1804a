import { writeSync } from 'node:fs';
import type { BoundedLog } from '../engine/report/bounded-log.ts';
import { causeOf } from '../engine/report/cause.ts';
import type { Cancel } from '../model/clock.ts';
import { messageOf, traceOf } from '../model/errors.ts';

type Scrub = (text: string) => string;

export interface ProcessWatch {
  readonly log: BoundedLog;
  /** Redacts the Secrets that this operator knows. */
  readonly scrub: Scrub;
  /** Fails the run whose callback threw an uncaught exception. Returns false if it belongs to no run. */
  readonly blame: (error: unknown) => boolean;
}

/** Marks our listeners, so that the operators of one process find each other. */
const WATCH = Symbol.for('evenkeel.processWatch');

function listeners(): { readonly [WATCH]?: ProcessWatch }[] {
  return process.listeners('uncaughtException') as object[];
}

/** The error may hold a Secret of any operator in this process. */
function scrubForAll(text: string): string {
  return listeners().reduce((rest, listener) => listener[WATCH]?.scrub(rest) ?? rest, text);
}

/**
 * Reports what nobody caught, without the data of Secrets. A rejection is logged. An exception that belongs to no run
 * ends the process with status 1, as it does in Node, unless the program has a listener of its own.
 */
export function watchProcess(watch: ProcessWatch): Cancel {
  const onRejection = (error: unknown): void => {
    const cause = scrubForAll(messageOf(error));
    const message = `a promise was rejected, and nobody awaited it: ${cause}`;
    watch.log.write({ level: 'error', message, fields: { at: traceOf(error)?.map(scrubForAll) } }, causeOf(cause));
  };
  const onException = (error: unknown): void => {
    const watches = listeners().map((listener) => listener[WATCH]);
    // The first of our listeners acts for all.
    if (watches.find(Boolean) !== watch || watches.some((each) => each?.blame(error))) return;
    if (watches.includes(undefined)) return;
    // Node's own report would show every field of the error, and the line of source that threw it.
    const frames = (traceOf(error) ?? []).map((frame) => `    at ${frame}\n`).join('');
    try {
      writeSync(
        process.stderr.fd,
        scrubForAll(`evenkeel: an exception was not caught: ${messageOf(error)}\n${frames}`),
      );
    } finally {
      process.exit(1);
    }
  };
  process.on('unhandledRejection', onRejection).on('uncaughtException', Object.assign(onException, { [WATCH]: watch }));
  return () => void process.off('unhandledRejection', onRejection).off('uncaughtException', onException);
}
