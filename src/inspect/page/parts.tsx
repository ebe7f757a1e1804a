// What several views show.

import type { ComponentChildren } from 'preact';
import { type KeyState, type ObjectRef, PAGE_SIZE } from '../../manager/debug/reports.ts';
import type { Finding } from '../../model/finding.ts';
import { span, STATES } from '../wording.ts';
import { linkTo, linkToObject, type Route } from './route.ts';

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
        <span class="dim">for {span(now - Date.parse(finding.since))}</span>
      </p>
      <p class="sentence">{finding.message}</p>
      <p class="dim">What to do: {finding.remedy}</p>
    </div>
  );
}

/** Changes a filter by replacing the history entry, so that Back leaves the view. */
export function refilter({ view, params }: Route, name: string, value: string): void {
  location.replace(linkTo(view, { ...params, offset: undefined, [name]: value }));
}

export function Search({ route, hint }: { route: Route; hint: string }) {
  // Do not overwrite the field from the URL while the user is typing.
  const follow = (field: HTMLInputElement | null): void => {
    if (field && field !== document.activeElement) field.value = route.params.search ?? '';
  };
  return (
    <label class="grow">
      Search
      <input
        ref={follow}
        type="search"
        placeholder={hint}
        aria-keyshortcuts="/"
        onInput={({ currentTarget }) => refilter(route, 'search', currentTarget.value)}
      />
    </label>
  );
}

export function Pager({ route: { view, params }, total }: { route: Route; total: number }) {
  const offset = Number(params.offset) || 0;
  const to = (start: number): string => linkTo(view, { ...params, offset: start > 0 ? String(start) : undefined });
  return (
    <p class="pager">
      <span class="dim">
        {offset < total ? `${offset + 1} to ${Math.min(total, offset + PAGE_SIZE)} of ${total}` : 'Nothing matches'}
      </span>
      {offset > 0 && <a href={to(offset - PAGE_SIZE)}>Previous</a>}
      {offset + PAGE_SIZE < total && <a href={to(offset + PAGE_SIZE)}>Next</a>}
    </p>
  );
}
