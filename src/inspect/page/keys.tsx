import { KEY_STATES, type KeyPage, type KeyRow } from '../../manager/debug/reports.ts';
import { STATES } from '../wording.ts';
import { Live } from './live.tsx';
import { ObjectLink, Pager, refilter, Search, State } from './parts.tsx';
import { linkTo, type Route } from './route.ts';

function Row({ object, controller, state, note, findings }: KeyRow) {
  return (
    <tr>
      <td>
        <ObjectLink object={object} />
      </td>
      <td>{controller}</td>
      <td>
        <State state={state} />
      </td>
      <td>
        {findings.map((finding) => (
          <strong key={finding} class="alarm">
            {finding}:{' '}
          </strong>
        ))}
        {note}
      </td>
    </tr>
  );
}

export function KeysView({ route }: { route: Route }) {
  const { params } = route;
  return (
    <>
      <h1>Keys</h1>
      <div class="filters">
        <Search route={route} hint="Part of a name, a kind or a message" />
        <label>
          State
          <select
            value={params.state ?? ''}
            onChange={({ currentTarget }) => refilter(route, 'state', currentTarget.value)}
          >
            <option value="">any</option>
            {KEY_STATES.map((state) => (
              <option key={state} value={state}>
                {state}: {STATES[state]}
              </option>
            ))}
          </select>
        </label>
      </div>
      {params.controller && (
        <p>
          Only those of <strong>{params.controller}</strong>.{' '}
          <a href={linkTo('keys', { ...params, controller: undefined, offset: undefined })}>Show every controller</a>
        </p>
      )}
      <Live<KeyPage> view="keys" params={params}>
        {({ total, keys }) => (
          <>
            <Pager route={route} total={total} />
            <table hidden={keys.length === 0}>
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
          </>
        )}
      </Live>
    </>
  );
}
