import type { Drawing } from '../drawing.ts';
import { linkToObject } from './route.ts';

/** The list for the arrows that leave one box. `seen` has the boxes whose arrows are listed already. */
function branchesOf(drawing: Drawing, from: string, rest: string | undefined, seen: Set<string>) {
  if (seen.has(from)) return null;
  seen.add(from);
  const items = drawing.arrows
    .filter((arrow) => arrow.from === from)
    .map(({ to, text, tone }) => {
      const { object, note, isRest } = drawing.boxes.find(({ title }) => title === to) ?? {};
      const href = object ? linkToObject(object) : isRest && rest;
      return (
        <li key={`${text} ${to}`}>
          {!isRest && <span class={tone ? 'alarm' : 'dim'}>{text} </span>}
          {href ? <a href={href}>{to}</a> : to} {note && <span class="dim">({note})</span>}
          {branchesOf(drawing, to, rest, seen)}
        </li>
      );
    });
  return items.length > 0 && <ul>{items}</ul>;
}

/** A graph as nested lists, for a window that is too narrow to draw it. */
export function Outline({ drawing, label, rest }: { drawing: Drawing; label: string; rest?: string | undefined }) {
  const start = drawing.boxes[0]?.title ?? '';
  return (
    <div class="outline" role="group" aria-label={label}>
      <strong>{start}</strong>
      {branchesOf(drawing, start, rest, new Set())}
    </div>
  );
}
