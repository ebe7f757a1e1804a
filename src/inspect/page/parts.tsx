// What several views show.

import type { ComponentChildren } from 'preact';
import { type KeyRow, type KeyState, type ObjectRef, PAGE_SIZE } from '../../manager/debug/reports.ts';
import type { Finding } from '../../model/finding.ts';
import { count, span, STATES } from '../wording.ts';
import { linkTo, linkToObject, replaceParams, type Route } from './route.ts';

export function ObjectLink({ object }: { object: ObjectRef }) {
  return <a href={linkToObject(object)}>{object.title}</a>;
}

export function State({ state }: { state: KeyState }) {
  return (
    <span class={`badge ${state}`} title={STATES[state]}>
      {state}
    </span>
  );
}

export function Notices({ notices }: { notices: readonly string[] }) {
  return notices.map((notice) => (
    <p key={notice} class="box warn sentence">
      {notice}
    </p>
  ));
}

export function FindingBox({
  finding,
  now,
  children,
}: {
  finding: Finding;
  now: number;
  children?: ComponentChildren;
}) {
  return (
    <div class="box bad">
      <p>
        <span class="badge failed">{finding.finding}</span> {children}{' '}
        <span class="dim tight">for {span(now - Date.parse(finding.since))}</span>
      </p>
      <p class="sentence">{finding.message}</p>
      <p class="dim">What to do: {finding.remedy}</p>
    </div>
  );
}

/** Changes a filter, and goes back to the first page. */
export function refilter(name: string, value: string): void {
  replaceParams({ offset: undefined, [name]: value });
}

export function Search({ route, hint }: { route: Route; hint: string }) {
  return (
    <label class="grow">
      Search
      <input
        type="search"
        value={route.params.search ?? ''}
        placeholder={hint}
        aria-keyshortcuts="/"
        onInput={({ currentTarget }) => refilter('search', currentTarget.value)}
      />
    </label>
  );
}

/** `offset` is that of the answer, which is the last page if the list has become too short for the address. */
export function Pager({ route: { view, params }, offset, total }: { route: Route; offset: number; total: number }) {
  const to = (start: number): string => linkTo(view, { ...params, offset: start > 0 ? String(start) : undefined });
  return (
    <p class="pager">
      <span class="dim">
        {total > 0 ? `${offset + 1} to ${Math.min(total, offset + PAGE_SIZE)} of ${total}` : 'Nothing matches'}
      </span>
      {offset > 0 && <a href={to(offset - PAGE_SIZE)}>Previous</a>}
      {offset + PAGE_SIZE < total && <a href={to(offset + PAGE_SIZE)}>Next</a>}
    </p>
  );
}

/** Says how many items a list leaves out, and leads to them if it is told where they are. */
export function More({ amount, noun, href }: { amount: number | undefined; noun: string; href: string | undefined }) {
  if (!amount) return null;
  const text = `and ${count(amount, noun)}`;
  return <p class="dim">{href ? <a href={href}>{text}</a> : text}</p>;
}

export function KeyLine({
  row: { object, controller, state },
  children,
}: {
  row: KeyRow;
  children?: ComponentChildren;
}) {
  return (
    <li>
      <State state={state} /> <ObjectLink object={object} /> <span class="dim">in {controller}</span>
      {children}
    </li>
  );
}
