import { OperatorDefinition, type OperatorExport } from '../manager/define-operator.ts';
import { UsageError } from '../model/errors.ts';
import { member } from '../model/json.ts';

/** Returns a module's export if it is an operator, and throws otherwise. `command` is named in the error's remedy. */
export function asOperator(given: string, exported: unknown, command: 'run' | 'check'): OperatorExport {
  if (exported instanceof OperatorDefinition || typeof exported === 'function') return exported as OperatorExport;
  if (command === 'run' && member(exported, 'objects'))
    throw new UsageError(`${given}: it is a scenario; give it to evenkeel check, or run its operator`);
  if (Object.isFrozen(exported) && (member(exported, 'controllers') ?? member(exported, 'objects')))
    throw new UsageError(
      `${given}: it uses another copy of evenkeel than this command; run it with its own, as in: npx evenkeel ${command} ${given}`,
    );
  throw new UsageError(
    `${given}: its default export is not an operator; end it with: export default defineOperator({ name, controllers })`,
  );
}
