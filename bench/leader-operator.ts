import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';

/** Writes into each ConfigMap which process leads. */
const signer = defineController({
  name: 'signer',
  for: ConfigMap,
  reconcile: ({ metadata }, ctx) => ctx.patch(ConfigMap, metadata.name, { data: { leader: String(process.pid) } }),
});

export default defineOperator({ name: 'bench', controllers: [signer] });
