import { type Group, KEY_STATES, type Overview } from '../../manager/debug/reports.ts';
import { count, headlineOf } from '../wording.ts';
import { Live } from './live.tsx';
import { FindingBox, KeyLine, More, Notices, ObjectLink } from './parts.tsx';
import { Plot } from './plot.tsx';
import { linkTo, type Route, titleIn } from './route.ts';

const RATE = [
  ['perSecond', 'all', '--user'],
  ['failedPerSecond', 'failed', '--fault'],
] as const;
const LATENCY = [
  ['mean', 'mean', '--write'],
  ['longest', 'longest', '--failure'],
] as const;

function Cause({ group: { id, cause, count: all, keys } }: { group: Group }) {
  return (
    <div class="box warn">
      <p>
        <strong>{count(all, 'key')}:</strong> {cause}
      </p>
      <ul>
        {keys.map((row) => {
          // The heading names only the largest of the causes that are alike.
          const own = row.cause ?? row.note ?? '';
          return (
            <KeyLine key={row.controller + row.object.title} row={row}>
              {!cause.includes(own) && <div class="dim own">{own}</div>}
            </KeyLine>
          );
        })}
      </ul>
      <More amount={all - keys.length} noun="more key" href={linkTo('keys', { cause: id })} />
    </div>
  );
}

function Controller({ name, states, samples }: Overview['controllers'][number]) {
  const present = KEY_STATES.filter((state) => states[state]);
  return (
    <section class="card" aria-label={name}>
      <div>
        <h3>
          <a href={linkTo('keys', { controller: name })}>{name}</a>
        </h3>
        <p class="states">
          {present.map((state) => (
            <a key={state} class={`badge ${state}`} href={linkTo('keys', { controller: name, state })}>
              {states[state]} {state}
            </a>
          ))}
        </p>
      </div>
      {samples.some(({ perSecond }) => perSecond > 0) ? (
        <>
          <Plot title="Runs per second" samples={samples} lines={RATE} />
          <Plot title="Milliseconds per run" samples={samples} lines={LATENCY} />
        </>
      ) : (
        <p class="dim">No runs in the last five minutes</p>
      )}
    </section>
  );
}

function Summary({ now, unsettled, findings, moreFindings, controllers, showsAll }: Overview & { showsAll: boolean }) {
  const rest = showsAll ? linkTo('keys') : linkTo('', { all: 'yes' });
  // What is listed as a finding need not be listed again.
  const isListed = ({ keys, count: all }: Group): boolean =>
    moreFindings === 0 && all === keys.length && keys.every((key) => key.findings.length > 0 && key.state !== 'parked');
  const groups = unsettled.groups.filter((group) => !isListed(group));
  const keyless = controllers.filter(({ states }) => Object.keys(states).length === 0);
  return (
    <>
      <p class="lead">{headlineOf(unsettled)}</p>
      <p class="dim">A key is one object under one controller.</p>
      <Notices notices={unsettled.notices} />
      {findings.length > 0 && <h2>Findings</h2>}
      {findings.map((finding) => (
        <FindingBox
          key={`${finding.controller} ${finding.finding} ${finding.object?.title ?? titleIn(finding)}`}
          finding={finding}
          now={now}
        >
          {finding.object ? <ObjectLink object={finding.object} /> : titleIn(finding)}{' '}
          <span class="dim">in {finding.controller},</span>
        </FindingBox>
      ))}
      <More amount={moreFindings} noun="more finding" href={rest} />
      {groups.length > 0 && <h2>Held up, by cause</h2>}
      {groups.map((group) => (
        <Cause key={group.id ?? group.cause} group={group} />
      ))}
      <More amount={unsettled.moreGroups} noun="rarer cause" href={rest} />
      <h2>Controllers</h2>
      {controllers
        .filter((controller) => !keyless.includes(controller))
        .map((controller) => (
          <Controller key={controller.name} {...controller} />
        ))}
      {keyless.length > 0 && <p class="dim">With no keys: {keyless.map(({ name }) => name).join(', ')}</p>}
    </>
  );
}

export function OverviewView({ route: { params } }: { route: Route }) {
  return (
    <>
      <h1>Overview</h1>
      <Live<Overview> view="overview" params={params}>
        {(data) => <Summary {...data} showsAll={Boolean(params.all)} />}
      </Live>
    </>
  );
}
