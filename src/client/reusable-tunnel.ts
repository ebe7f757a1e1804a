import type { Tunnel } from './transport.ts';

/** A tunnel that several users may have in turn. */
export interface ReusableTunnel extends Tunnel {
  /** False once it has been closed, or a read or a write has shown that it has ended. */
  readonly isOpen: boolean;
}

/** Wraps a tunnel so that leaving a loop over it does not end it, and the next loop goes on from there. */
export function reusable(tunnel: Tunnel): ReusableTunnel {
  const incoming = tunnel[Symbol.asyncIterator]();
  let isOpen = true;
  const close = (): void => {
    isOpen = false;
    tunnel.close();
  };
  const fail = (error: unknown): never => {
    close();
    throw error;
  };
  const next = async (): Promise<IteratorResult<Uint8Array>> => {
    const result = await incoming.next().catch(fail);
    if (result.done) close();
    return result;
  };
  return {
    get isOpen() {
      return isOpen;
    },
    [Symbol.asyncIterator]: () => ({ next }),
    write: (bytes) => tunnel.write(bytes).catch(fail),
    close,
  };
}
