// Node itself loads JavaScript modules, so the TypeScript loader never sees their source. These hooks do.
import type { LoadFnOutput, LoadHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { instrument } from './instrument.ts';

const OWN_CODE = new URL('../../../', import.meta.url).href;

export function instrumented(url: string, loaded: LoadFnOutput): LoadFnOutput {
  const { format, source } = loaded;
  if (format !== 'module' || !source || !url.startsWith('file:') || url.startsWith(OWN_CODE)) return loaded;
  const text = typeof source === 'string' ? source : new TextDecoder().decode(source);
  return { ...loaded, source: instrument(text, fileURLToPath(url)) };
}

/** For `module.register`. */
export const load: LoadHook = async (url, context, next) => instrumented(url, await next(url, context));
