import type { IncomingMessage } from 'node:http';
import { parseExactJson, toJson } from '../../model/json-text.ts';
import type { Answer } from '../serving/listen.ts';
import type { ReviewHandler } from './review-handler.ts';
import { CONVERT_PATH } from './configurations.ts';

/** Called when a request starts. The function that it returns is called with the response's status. */
export type Meter = (path: string) => (status: number) => void;

const MIB = 2 ** 20;
/** Two objects of the largest size that an API server takes; or for a conversion, a page of a list. */
const LIMITS = { admission: 8 * MIB, conversion: 64 * MIB, all: 128 * MIB };

/** The webhooks' HTTP handler. Any Pod can send it requests, so their size and memory are bounded. */
export class Endpoint {
  readonly #answers: ReviewHandler;
  readonly #meter: Meter | undefined;
  #buffered = 0;

  constructor(answers: ReviewHandler, meter: Meter | undefined) {
    this.#answers = answers;
    this.#meter = meter;
  }

  readonly answer = async (path: string, request: IncomingMessage): Promise<Answer> => {
    if (!this.#answers.paths.includes(path)) return { status: 404, text: 'no webhook has this path\n' };
    const done = this.#meter?.(path);
    let answer: Answer = { status: 400, text: 'the request was cut short\n' };
    try {
      return (answer = await this.#review(path, request));
    } finally {
      done?.(answer.status);
    }
  };

  async #review(path: string, request: IncomingMessage): Promise<Answer> {
    const limit = path === CONVERT_PATH ? LIMITS.conversion : LIMITS.admission;
    const chunks: Buffer[] = [];
    let [size, held] = [0, 0];
    try {
      // An oversized body is read and discarded, so that the client can read the error.
      for await (const chunk of request as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > limit || held + chunk.length < size || this.#buffered > LIMITS.all) continue;
        chunks.push(chunk);
        held += chunk.length;
        this.#buffered += chunk.length;
      }
      if (size > limit) return { status: 413, text: `a review may have ${limit / MIB} MiB\n` };
      if (held < size) return { status: 429, text: 'too many large reviews are under way\n' };
      const review = await this.#answers.answer(path, parse(Buffer.concat(chunks).toString()));
      if (!review) return { status: 400, text: 'that is not a review of what this path is for\n' };
      return { status: 200, type: 'application/json', text: toJson(review) };
    } finally {
      this.#buffered -= held;
    }
  }
}

function parse(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return undefined;
  }
}
