import { isSecret } from '../../model/kind.ts';
import { isWorthHiding, type SecretText, secretTexts } from '../../model/redaction.ts';
import type { Item } from '../item.ts';

/** The data of every Secret that a trial has had, which must be kept out of reports. */
export class SecretData {
  readonly texts = new Set<SecretText>();
  readonly #words = new Set<string>();

  note({ object }: Item): void {
    if (!isSecret(object)) return;
    for (const text of secretTexts(object)) {
      if (typeof text === 'string') {
        // Reports show only the first line of a message, and URLs without their query. So those parts of a value must
        // be redacted too.
        const parts = [text, ...text.split('\n'), ...(URL.canParse(text) ? [text.replace(/[?#].*/s, '')] : [])];
        for (const part of parts.map((each) => each.trim()).filter(isWorthHiding)) this.texts.add(part);
      } else if (!this.#words.has(text.word)) {
        this.#words.add(text.word);
        this.texts.add(text);
      }
    }
  }
}
