import { formatDuration } from '../../model/duration.ts';
import { HOME } from '../problem.ts';
import { type Fault, DURATIONS, type StaleCache } from './fault.ts';

function describeHiddenWrite({ write }: StaleCache, point: string): string {
  if (write.is === 'hurry') return `the user takes the next step just before ${point}, and that`;
  if (write.is === 'recreate') return `the user deletes ${write.target} and makes it again at once, and the new object`;
  return `write ${write.index + 1} of ${point}`;
}

/** A fault in words, such as `the operator crashes after "create Pod default/web-*"`. */
export function describeFault(fault: Fault): string {
  const what = `"${fault.at.label}"`;
  const where = 'cluster' in fault && fault.cluster !== HOME ? `cluster ${fault.cluster}` : 'the cluster';
  switch (fault.is) {
    case 'crash':
      return `the operator crashes ${fault.when} ${what}`;
    case 'timeout':
      return fault.when === 'before' ? `${what} never arrives` : `${what} takes effect, and is never answered`;
    case 'slow':
      return `${fault.when === 'before' ? what : `the reply to ${what}`} takes ${formatDuration(DURATIONS.slow)}`;
    case 'lost-reply':
      return `${what} ${fault.at.sort === 'read' ? 'arrives' : 'takes effect'}, and its reply is lost`;
    case 'conflict':
      return `${what} is answered with 409`;
    case 'throttle':
      return `${what} is answered with 429`;
    case 'error':
      return `${what} is answered with 500`;
    case 'outage':
      return `the outside world is down for ${formatDuration(DURATIONS.outage)}, from ${what}`;
    case 'lag':
      return `${fault.plural ? `the watch of ${fault.plural}` : 'every watch'} on ${where} lags by ${formatDuration(fault.duration ?? DURATIONS.lag)}, from ${what}`;
    case 'stale-cache':
      return `${describeHiddenWrite(fault, what)} reaches the operator's cache ${formatDuration(DURATIONS.lag)} late`;
    case 'skip':
      return `${fault.hurries ? 'the user takes the next step at once, and ' : ''}the watches skip to the last state of each object, from ${what}`;
    case 'behind':
      return 'when all is quiet again, the operator restarts against a server that is behind';
    case 'drop':
      return `the watches on ${where} are cut, before ${what}`;
    case 'silence':
      return `the watches on ${where} go silent, before ${what}`;
    case 'expire':
      return `the watches on ${where} are cut and their history expires, before ${what}`;
    case 'down':
    case 'frozen':
      return `${where} is ${fault.is} for ${formatDuration(fault.duration ?? DURATIONS[fault.is])}, from ${what}`;
    case 'clock':
      return `the clock moves by ${formatDuration(DURATIONS.tick)} between runs, from ${what}`;
    case 'unready':
      return `after ${what}, the Pod stays unready for ${formatDuration(DURATIONS.podTrouble)}`;
    case 'pod-failure':
      return 'target' in fault
        ? `the containers of ${fault.target} keep failing for ${formatDuration(DURATIONS.podTrouble)}, from ${what}`
        : `after ${what}, the Pod's containers fail`;
    case 'late-crd':
      return `the CRD ${fault.name} and its objects arrive ${formatDuration(fault.duration ?? DURATIONS.lateCrd)} late`;
    case 'delete':
      return `the user deletes ${fault.target}, before ${what}`;
    case 'recreate':
      return `the user deletes ${fault.target} and makes it again, before ${what}`;
    case 'hurry':
      return `the user takes the next step early, before ${what}`;
  }
}
