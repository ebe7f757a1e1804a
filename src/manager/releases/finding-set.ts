import type { Findings, Subject } from '../../engine/report/findings.ts';

/** A finalizer, webhook or field that an earlier release left behind, with its remedy. */
export interface Leftover {
  readonly identity: Subject['identity'];
  readonly message: string;
  readonly remedy: string;
}

/** The `leftover` findings of one check. Each round of the check replaces them all. */
export class FindingSet {
  readonly #findings: Findings;
  #subjects = new Map<string, Subject>();

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  replace(leftovers: readonly Leftover[]): void {
    const earlier = this.#subjects;
    this.#subjects = new Map();
    for (const { identity, message, remedy } of leftovers) {
      const id = JSON.stringify(identity);
      if (this.#subjects.has(id)) continue;
      const subject = earlier.get(id) ?? { identity };
      this.#subjects.set(id, subject);
      this.#findings.raise(subject, { finding: 'leftover', message, remedy });
    }
    for (const [id, subject] of earlier) if (!this.#subjects.has(id)) this.#findings.clear(subject);
  }
}
