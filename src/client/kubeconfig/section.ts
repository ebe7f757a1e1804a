import type { UsageError } from '../../model/errors.ts';
import { isList, isRecord, type JsonObject, member } from '../../model/json.ts';
import { errorAt } from '../../model/text.ts';
import type { Path, SourceDocument } from '../../model/yaml/parse.ts';

/** One map of a kubeconfig, read field by field. Its errors give the file and the line, and never a value. */
export class Section {
  readonly file: string;
  readonly fields: JsonObject;
  readonly #document: SourceDocument;
  readonly #path: Path;

  constructor(file: string, document: SourceDocument, path: Path = [], value: unknown = document.value) {
    this.file = file;
    this.#document = document;
    this.#path = path;
    if (value !== null && !isRecord(value)) {
      const problem = path.length === 0 ? 'this is not a kubeconfig; check the path' : 'a map is needed here';
      throw errorAt(file, document.lineOf(path), problem);
    }
    this.fields = value ?? {};
  }

  /** `file:line` of a field. */
  where(key: string): string {
    return `${this.file}:${this.#line(key)}`;
  }

  error(key: string, problem: string): UsageError {
    return errorAt(this.file, this.#line(key), problem);
  }

  /** Whether a field is there and not empty: to kubectl, an empty field is an absent one. */
  has(key: string): boolean {
    return (member(this.fields, key) ?? '') !== '';
  }

  text(key: string): string | undefined {
    const value = member(this.fields, key) ?? '';
    if (typeof value !== 'string') throw this.error(key, `${this.#label(key)} is not a string; put it in quotes`);
    return value || undefined;
  }

  flag(key: string): boolean {
    const value = member(this.fields, key) ?? false;
    if (typeof value !== 'boolean') throw this.error(key, `${key} must be true or false, without quotes`);
    return value;
  }

  texts(key: string): string[] {
    return this.#list(key).map((item) => {
      if (typeof item === 'string') return item;
      throw this.error(key, `an item of ${this.#label(key)} is not a string; put it in quotes`);
    });
  }

  section(key: string): Section {
    return new Section(this.file, this.#document, [...this.#path, key], member(this.fields, key) ?? null);
  }

  sections(key: string): Section[] {
    return this.#list(key).map((item, i) => new Section(this.file, this.#document, [...this.#path, key, i], item));
  }

  /** Warns about each field that is not in `known`, so that a misspelt field is not silently ignored. */
  expect(known: readonly string[], warn: (message: string) => void): void {
    for (const key in this.fields) {
      if (!known.includes(key)) warn(`${this.where(key)}: ${this.#label(key)} is unknown, and is ignored`);
    }
  }

  #list(key: string): readonly unknown[] {
    const value = member(this.fields, key) ?? [];
    if (!isList(value)) throw this.error(key, `${this.#label(key)} is not a list; start each item with "- "`);
    return value;
  }

  #line(key: string): number {
    return this.#document.lineOf([...this.#path, key]);
  }

  /**
   * A typo such as `{token:abc}` turns a credential into a key. So a key is shown only if it looks like a field's name.
   */
  #label(key: string): string {
    return /^[a-z][a-z_-]{0,29}$/i.test(key) ? key : 'a field';
  }
}
