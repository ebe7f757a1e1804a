import { referenceText } from '../../codegen/reference/reference.ts';
import { type CrdsFlags, crdsOf } from './crds.ts';

/** `evenkeel docs`. */
export async function docs(modules: readonly string[], flags: CrdsFlags): Promise<void> {
  process.stdout.write(referenceText(await crdsOf(modules, flags)));
}
