import { parseObject, protocolError } from './http.ts';
import { MAX_OBJECT } from './list-parser.ts';
import { parseLeavingManagers } from './managed-text.ts';

const [NEWLINE, SPACE, QUOTE, COMMA, COLON, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x7b, 0x7d];

/**
 * Parses a watch as client-go does: as a stream of JSON objects, with any white space in and between them.
 * kube-apiserver sends one on each line, and lines are found much faster than matching braces. So whole lines are
 * parsed as they are, until one turns out not to be an object.
 */
export class WatchParser {
  readonly #onEvent: (event: unknown, length: number) => void;
  #framing: 'unknown' | 'lines' | 'braces' = 'unknown';
  /** The text after `#partial` that has not been examined. */
  #unread = '';
  /** The part of the current event that came in earlier chunks. The fields below describe its end. */
  #partial = '';
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The last character that was neither white space nor inside a string. */
  #previous = 0;

  /** `length` is that of the event's text. */
  constructor(onEvent: (event: unknown, length: number) => void) {
    this.#onEvent = onEvent;
  }

  push(chunk: string): void {
    const rest = this.#framing === 'braces' ? chunk : chunk.slice(this.#takeLines(chunk));
    this.#unread += rest;
    // A server that sends lines will end this one too, so it is examined only if it may be whole already.
    if (this.#framing !== 'lines' || rest.trimEnd().endsWith('}')) this.#matchBraces();
    if (this.#partial.length + this.#unread.length > MAX_OBJECT)
      throw protocolError(`an event of over ${MAX_OBJECT / 2 ** 20} MiB`);
  }

  /** Throws if the stream has ended within an event. */
  end(): void {
    this.#matchBraces();
    if (this.#partial !== '') throw notJson();
  }

  /** Returns the position after the last line that it took. */
  #takeLines(chunk: string): number {
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      const text = this.#partial + this.#unread + chunk.slice(from, end);
      if (text !== '') {
        const event = parseLeavingManagers(text, 'object');
        this.#framing = event === undefined ? 'braces' : 'lines';
        if (event === undefined) break;
        this.#partial = this.#unread = '';
        this.#depth = 0;
        this.#inString = this.#escaped = false;
        this.#onEvent(event, text.length);
      }
      from = end + 1;
    }
    return from;
  }

  #matchBraces(): void {
    const chunk = this.#unread;
    this.#unread = '';
    let from = 0;
    for (let i = 0; i < chunk.length; i++) {
      const code = chunk.charCodeAt(i);
      if (this.#inString) {
        if (code === NEWLINE) throw notJson();
        if (this.#escaped) this.#escaped = false;
        else if (code === BACKSLASH) this.#escaped = true;
        else if (code === QUOTE) this.#inString = false;
        continue;
      }
      if (code <= SPACE) continue;
      const previous = this.#previous;
      this.#previous = code;
      if (this.#depth === 0) {
        if (code !== OPEN_MAP) throw notJson();
        this.#depth = 1;
        from = i;
      } else if (code === QUOTE) this.#inString = true;
      else if (code === OPEN_MAP) {
        // Without this test, an event that was cut short would silently swallow all that follow it.
        if (previous !== COLON && previous !== COMMA && previous !== OPEN_LIST) throw notJson();
        this.#depth++;
      } else if (code === CLOSE_MAP && --this.#depth === 0) {
        const text = this.#partial + chunk.slice(from, i + 1);
        this.#partial = '';
        this.#onEvent(parseObject(text, 'object'), text.length);
      }
    }
    if (this.#depth > 0) this.#partial += chunk.slice(from);
  }
}

function notJson(): Error {
  return protocolError('a reply that is not JSON');
}
