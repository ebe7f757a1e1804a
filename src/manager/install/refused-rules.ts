import { isRecord, type JsonObject, listAt, member } from '../../model/json.ts';

const RULES = 'x-kubernetes-validations';
/** The server writes `spec.validation` if all versions have the same schema. */
const RULE_PATH =
  /^spec\.(?:validation|versions\[(\d+)\]\.schema)\.openAPIV3Schema\.(.*)x-kubernetes-validations\[(\d+)\]/;
const STEP = /properties\[([^\]]*)\]|items|additionalProperties/g;

/**
 * Removes the CEL rules that the server has refused in a joined CRD, and gives their paths. With a wider bound a rule
 * may cost too much, and with a wider type it may not compile. `fields` are those of the refusal's causes.
 */
export function dropRefusedRules(crd: JsonObject, fields: readonly string[]): string[] {
  const versions = listAt(crd.spec, 'versions');
  const refused: [schema: JsonObject, rule: unknown][] = [];
  const paths = new Set<string>();
  for (const field of fields) {
    const [, version, path, index] = RULE_PATH.exec(field) ?? [];
    if (path === undefined) continue;
    const steps = [...path.matchAll(STEP)];
    for (const each of version === undefined ? versions : [versions[Number(version)]]) {
      let schema = member(member(each, 'schema'), 'openAPIV3Schema');
      for (const [step, name] of steps)
        schema = name === undefined ? member(schema, step) : member(member(schema, 'properties'), name);
      const rule = listAt(schema, RULES)[Number(index)];
      if (!isRecord(schema) || rule === undefined) continue;
      refused.push([schema, rule]);
      paths.add(steps.map(([, name]) => name ?? '*').join('.') || 'the root');
    }
  }
  for (const [schema, rule] of refused) {
    const others = listAt(schema, RULES).filter((other) => other !== rule);
    if (others.length > 0) schema[RULES] = others;
    else delete schema[RULES];
  }
  return [...paths];
}
