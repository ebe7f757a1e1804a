import type { Address, Objects } from './objects.ts';

/** One step from an object to another. */
export interface Link {
  /** Such as `owns`. */
  readonly by: string;
  /** Such as `Pod default/web`. */
  readonly object: string;
  /** Absent if its kind is not served. */
  readonly address?: Address;
}

/** The path from an object to one root cause. */
export interface Cause {
  readonly links: readonly Link[];
  /** What is true of the last object, such as `does not exist`. */
  readonly end: string;
  readonly remedy: string;
}

export function through(link: Link, causes: readonly Cause[]): Cause[] {
  return causes.map((cause) => ({ ...cause, links: [link, ...cause.links] }));
}

export function unknownKind({ discovery }: Objects, link: Link, group: string): Cause {
  return discovery.failed.some((apiVersion) => apiVersion.startsWith(`${group}/`))
    ? { links: [link], end: `is in the API ${group}, which does not answer`, remedy: 'Check its APIService' }
    : {
        links: [link],
        end: `is of a kind that the server does not have in ${group || 'the core group'}`,
        remedy: 'Install its CRD, or mend the reference',
      };
}
