import { formatDuration } from '../../model/duration.ts';
import { isAbout, type TraceEntry } from '../trace.ts';

const MAX_LINES = 18;

/** Such as `+1m30s`. */
export function offset(at: number): string {
  return `+${formatDuration(at)}`;
}

/**
 * The few lines of a trace that explain a finding about an object: the faults, the writes that they hit, what came
 * right after each, the latest writes to that object, and as much else as there is room for.
 */
export function storyOf(trace: readonly TraceEntry[], object: string): string[] {
  const events = trace.filter(({ type }) => type !== 'run' && type !== 'log');
  const concerns = ({ subject }: TraceEntry): boolean => isAbout(subject, object);
  const nearFault = (distance: number): TraceEntry[] =>
    events.filter((_, index) => events[index - distance]?.type === 'fault');
  const byWorth = [
    ...nearFault(0),
    ...events.filter(({ isHit }) => isHit),
    ...nearFault(1),
    ...events.filter(concerns).slice(-4),
    ...events.slice(-2),
    ...nearFault(-1),
    ...events.filter(({ type }) => type === 'user' || type === 'note').slice(-4),
    ...nearFault(2),
    ...events,
  ];
  const kept = new Set([...new Set(byWorth)].slice(0, MAX_LINES));
  const lines: string[] = [];
  let skipped = 0;
  for (const event of events) {
    if (!kept.has(event)) {
      skipped++;
      continue;
    }
    if (skipped > 0) lines.push(`${'…'.padStart(9)}    ${skipped} more`);
    lines.push(`${offset(event.at).padStart(9)}  ${event.type === 'fault' ? '!' : ' '} ${event.text}`);
    skipped = 0;
  }
  return lines;
}
