import { KEY_STATES, type KeyPage, type KeyRow, PAGE_SIZE } from '../../manager/debug/reports.ts';
import { STATES } from '../wording.ts';
import { Live } from './live.tsx';
import { Notices, ObjectLink, Pager, refilter, Search, State } from './parts.tsx';
import { linkTo, type Params, type Route, titleIn } from './route.ts';

function Row({ object, controller, state, note, cause, findings }: KeyRow) {
  return (
    <tr>
      <td>
        <ObjectLink object={object} />
      </td>
      <td class="controller">{controller}</td>
      <td class="tight">
        <State state={state} />
      </td>
      <td class="why">
        {findings.map((finding) => (
          <strong key={finding} class="alarm">
            {finding}:{' '}
          </strong>
        ))}
        {note}
        {cause && (
          <div>
            {note && <span class="dim">Cause: </span>}
            {cause}
          </div>
        )}
      </td>
    </tr>
  );
}

/** In words, the filter of a link that has no field here. */
function scopeOf(params: Params): string | undefined {
  if (params.relation === 'waiters') return `that wait for ${titleIn(params)}`;
  if (params.relation === 'below') return `of ${titleIn(params)}, and of what it owns or waits for`;
  if (params.cause) return 'that one cause holds up, or several that are alike';
  return params.controller && `of the controller ${params.controller}`;
}

export function KeysView({ route }: { route: Route }) {
  const { params } = route;
  const scope = scopeOf(params);
  return (
    <>
      <h1>Keys</h1>
      <div class="filters">
        <Search route={route} hint="A name, KIND/NAME or a message" />
        <label>
          State
          <select value={params.state ?? ''} onChange={({ currentTarget }) => refilter('state', currentTarget.value)}>
            <option value="">any</option>
            {KEY_STATES.map((state) => (
              <option key={state} value={state}>
                {state}: {STATES[state]}
              </option>
            ))}
          </select>
        </label>
      </div>
      {scope && (
        <p>
          Only those {scope}. <a href={linkTo('keys', { search: params.search, state: params.state })}>Show all</a>
        </p>
      )}
      <Live<KeyPage> view="keys" params={params}>
        {({ offset, total, keys, notices }) => (
          <>
            <Notices notices={notices} />
            <Pager route={route} offset={offset} total={total} />
            <table class="keys stacks" hidden={keys.length === 0}>
              <thead>
                <tr>
                  <th>Object</th>
                  <th>Controller</th>
                  <th>State</th>
                  <th>Why</th>
                </tr>
              </thead>
              <tbody>
                {keys.map((row) => (
                  <Row key={`${row.controller} ${row.object.title}`} {...row} />
                ))}
              </tbody>
            </table>
            {total > PAGE_SIZE && <Pager route={route} offset={offset} total={total} />}
          </>
        )}
      </Live>
    </>
  );
}
