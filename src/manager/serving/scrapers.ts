import { createHash } from 'node:crypto';
import type { Http } from '../../client/http.ts';
import type { Clock } from '../../model/clock.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import { member } from '../../model/json.ts';

/** `busy`: too many tokens are being reviewed to look at this one. */
export type Admission = 'allowed' | 'unauthenticated' | 'forbidden' | 'busy';

const REMEMBERED_FOR = { allowed: 60_000, unauthenticated: 10_000, forbidden: 10_000, busy: 0 };
const MAX_REMEMBERED = 256;
/** Anybody can send tokens, and each costs the API server a request. */
const MAX_REVIEWS = 8;

/** Authenticates and authorizes requests for `/metrics`, with a TokenReview and a SubjectAccessReview. */
export class Scrapers {
  readonly #http: Http;
  readonly #clock: Clock;
  readonly #verdicts = new Map<string, { readonly admission: Admission; readonly until: number }>();
  #reviews = 0;

  constructor(http: Http, clock: Clock) {
    this.#http = http;
    this.#clock = clock;
  }

  /** It rejects if the cluster cannot be asked. */
  async admit(authorization: string | undefined): Promise<Admission> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) return 'unauthenticated';
    const id = createHash('sha256').update(token).digest('base64');
    const known = this.#verdicts.get(id);
    if (known && this.#clock.now() < known.until) return known.admission;
    if (this.#reviews === MAX_REVIEWS) return 'busy';
    this.#reviews++;
    const admission = await this.#review(token).finally(() => this.#reviews--);
    this.#verdicts.delete(id);
    this.#verdicts.set(id, { admission, until: this.#clock.now() + REMEMBERED_FOR[admission] });
    dropOldest(this.#verdicts, MAX_REMEMBERED);
    return admission;
  }

  async #review(token: string): Promise<Admission> {
    const who = await this.#ask('authentication.k8s.io/v1/tokenreviews', { token });
    if (member(who, 'authenticated') !== true) return 'unauthenticated';
    const [user, uid, groups, extra] = ['username', 'uid', 'groups', 'extra'].map((key) =>
      member(member(who, 'user'), key),
    );
    const nonResourceAttributes = { verb: 'get', path: '/metrics' };
    const access = await this.#ask('authorization.k8s.io/v1/subjectaccessreviews', {
      user,
      uid,
      groups,
      extra,
      nonResourceAttributes,
    });
    return member(access, 'allowed') === true ? 'allowed' : 'forbidden';
  }

  async #ask(resource: string, spec: object): Promise<unknown> {
    const review = await this.#http.json({
      method: 'POST',
      path: `/apis/${resource}`,
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify({ spec }),
      purpose: { action: 'review a scraper of the metrics', confidential: true },
      timeout: 5000,
    });
    return member(review, 'status');
  }
}
