// Gives each history entry its scroll position back. The browser cannot, because a view's data comes too late for it.

history.scrollRestoration = 'manual';

const positions = new Map<unknown, number>();
let entry: unknown;
/** Where to scroll once the view has its data. */
let wanted: number | undefined;

/** Call it when the address has changed, before the new view is drawn. */
export function enterEntry(): void {
  positions.set(entry, wanted ?? scrollY);
  if (history.state === null) history.replaceState(Math.random(), '');
  entry = history.state;
  wanted = positions.get(entry);
  if (wanted === undefined) scrollTo(0, 0);
}

/** Call it when the view shows the data for its address. */
export function restoreScroll(): void {
  if (wanted !== undefined) scrollTo(0, wanted);
  wanted = undefined;
}
