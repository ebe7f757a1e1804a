import { type ContextCall, contextCalls } from './context-calls.ts';

/** The key, in `globalThis`, of what instrumented modules report to. */
export const REPORTER = 'evenkeel.callCoverage';

export interface Reporter {
  /** Called once a module has loaded. */
  declare(file: string, calls: readonly (ContextCall & { readonly line: number })[]): void;
  /** Called as a call's last argument, and adds none. */
  reach(file: string, start: number): [];
}

/** A module's source, changed to report its calls on `ctx`. No line moves. */
export function instrument(source: string, file: string): string {
  if (/[/\\]node_modules[/\\]/.test(file)) return source;
  let calls: ContextCall[];
  try {
    calls = contextCalls(source, file);
  } catch {
    // The loader will say what is wrong with it.
    return source;
  }
  if (calls.length === 0) return source;
  const [reporter, name] = [`globalThis[Symbol.for('${REPORTER}')]`, JSON.stringify(file)];
  let text = source;
  // The report comes last, since a call is not made if one of its arguments throws or parks.
  for (const { start, end } of calls.toSorted((a, b) => b.end - a.end))
    text = `${text.slice(0, end)}, ...${reporter}.reach(${name}, ${start})${text.slice(end)}`;
  const placed = calls.map((call) => ({ ...call, line: source.slice(0, call.start).split('\n').length }));
  return `${text}\n;${reporter}.declare(${name}, ${JSON.stringify(placed)});\n`;
}
