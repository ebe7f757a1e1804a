// Asks Go. `GO_TEMPLATE_ORACLE` names a program that reads one JSON object from each line of its input:
//
//   {"template": TEXT, "data": JSON, "sprig": BOOLEAN, "missingKey": "error"}
//
// It parses the template with text/template, with the functions of sprig.HermeticTxtFuncMap if `sprig` is true and the
// option missingkey if `missingKey` is given, and executes it on the data as encoding/json decodes it. It answers each
// line with one line: {"output": TEXT}, or {"failed": "parse" or "render", "message": TEXT}.

import { execFileSync } from 'node:child_process';
import { parseTemplate, TemplateError } from '../../src/cluster-api/go-template/index.ts';

export const ORACLE = process.env.GO_TEMPLATE_ORACLE;

export function askGo(cases) {
  const input = cases.map((each) => `${JSON.stringify(each)}\n`).join('');
  const lines = execFileSync(ORACLE, { input, encoding: 'utf8', maxBuffer: 2 ** 30 });
  return lines
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Our answer, in the same form. */
export function askOurs({ template, data, sprig, missingKey }) {
  let failed = 'parse';
  try {
    const parsed = parseTemplate(template, { sprig, missingKey });
    failed = 'render';
    return { output: parsed.render(data) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw new Error(`${template} crashed`, { cause: error });
    return { failed, message: error.message };
  }
}
