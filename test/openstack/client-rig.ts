import { Clouds } from '../../src/providers/openstack/cloud/index.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { seeded } from '../support/seeded.ts';
import { StandInCloud, standInCloudsYaml } from './stand-in/index.ts';

export const IDENTITY = { cloudsYaml: standInCloudsYaml(), cloudName: 'evenkeel' };
export const LOGIN = 'POST /identity/v3/auth/tokens';

/** The client before a stand-in. What `rig.intercept` gives for a request is the reply, in place of the stand-in's. */
export function clientRig(settings = {}) {
  const clock = new ManualClock();
  const standIn = new StandInCloud({ clock, random: seeded(1) }, settings);
  const [operator, run] = [new AbortController(), new AbortController()];
  const sent: { request: Request; at: number }[] = [];
  const start = clock.now();
  const fetch = async (url, init): Promise<Response> => {
    const request = new Request(url, init);
    sent.push({ request, at: clock.now() - start });
    return (await rig.intercept(request)) ?? standIn.fetch(request);
  };
  const clouds = new Clouds({ fetch, clock, random: () => 0, signal: operator.signal });
  const rig = {
    clock,
    standIn,
    clouds,
    operator,
    run,
    sent,
    cloud: clouds.connect(IDENTITY, run.signal),
    /** For another run. */
    connect: (identity = IDENTITY) => clouds.connect(identity, new AbortController().signal),
    intercept: (_request: Request): Response | undefined | Promise<Response | undefined> => undefined,
    logins: () => standIn.requests.filter((request) => request === LOGIN).length,
  };
  return rig;
}

/** No reply, until the request is aborted. */
export function silence({ signal }: Request): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}

export function failure(call: Promise<unknown>) {
  return call.then(
    () => Promise.reject(new Error('the call succeeded')),
    (error) => error,
  );
}
