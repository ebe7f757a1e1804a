import type { Program } from '../program.ts';
import type { Sandbox } from './sandbox.ts';

export interface ProcessHooks {
  /** It has been killed or has ended. It starts again once the promise resolves. */
  readonly onEnd: (how: string | undefined) => Promise<void>;
  readonly onError: (error: unknown) => void;
}

/** Runs the program, and starts it again whenever it ends, as a kubelet would. */
export class ProgramProcess {
  /** `dying` lasts from the order to kill until the process has gone. What it sends meanwhile must have no effect. */
  state: 'waiting' | 'running' | 'dying' | 'stopped' = 'waiting';
  readonly #sandbox: Sandbox;
  readonly #program: Program;
  readonly #hooks: ProcessHooks;
  #running: Promise<unknown> | undefined;

  constructor(sandbox: Sandbox, program: Program, hooks: ProcessHooks) {
    this.#sandbox = sandbox;
    this.#program = program;
    this.#hooks = hooks;
  }

  start(): void {
    if (this.state === 'waiting') this.#live().catch(this.#hooks.onError);
  }

  kill(): void {
    if (this.state !== 'running') return;
    this.state = 'dying';
    this.#sandbox.kill();
  }

  /** Kills it for good, and resolves when it has gone. */
  async stop(): Promise<void> {
    this.kill();
    this.state = 'stopped';
    await this.#running?.catch(() => undefined);
  }

  async #live(): Promise<void> {
    const { file, args, env } = this.#program;
    while (this.#enter('running')) {
      const running = this.#sandbox.run(file, args, env);
      this.#running = running;
      const how = await running;
      const wasKilled = this.state === 'dying';
      if (this.#enter('waiting')) await this.#hooks.onEnd(wasKilled ? undefined : how);
    }
  }

  #enter(state: 'waiting' | 'running'): boolean {
    if (this.state === 'stopped') return false;
    this.state = state;
    return true;
  }
}
