import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parseTemplate } from '../../../src/cluster-api/go-template/index.ts';
import { definitionProblems, valueProblems, withDefaults } from '../../../src/cluster-api/topology/variables/index.ts';
import { lacks, projectRoot } from '../../support/assets.ts';

const FOLDER = join(projectRoot, '../shared/templates');

function publishedClasses() {
  const files = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
  return files
    .map((name) => readFileSync(join(FOLDER, name), 'utf8'))
    .filter((text) => /^kind: ClusterClass$/m.test(text))
    .flatMap((text) =>
      parseAllDocuments(text.replace(/\$\{\w+(?::?[=-]([^}]*))?\}/g, (_, fallback) => fallback ?? 'a')),
    )
    .map((document) => document.toJS())
    .filter((object) => object?.kind === 'ClusterClass');
}

describe.skipIf(lacks(FOLDER))('the published classes', () => {
  test('have sound variables, whose defaults and examples are valid values', async () => {
    const classes = publishedClasses();
    expect(classes.length).toBeGreaterThanOrEqual(5);
    for (const { variables = [] } of classes.map(({ spec }) => spec)) {
      expect(await definitionProblems(variables, 'spec.variables')).toEqual([]);
      const examples = variables
        .map(({ name, schema }) => ({ name, value: schema.openAPIV3Schema.example }))
        .filter(({ value }) => value !== undefined);
      for (const given of [[], examples]) {
        const values = withDefaults(given, variables, { isOverride: false });
        expect(await valueProblems(values, variables, { path: 'values', isOverride: true })).toEqual([]);
      }
    }
  });

  test('have templates that parse', () => {
    const patches = publishedClasses().flatMap(({ spec }) => spec.patches ?? []);
    const operations = patches.flatMap(({ definitions = [] }) => definitions.flatMap(({ jsonPatches }) => jsonPatches));
    const templates = [
      ...patches.map(({ enabledIf }) => enabledIf),
      ...operations.map(({ valueFrom }) => valueFrom?.template),
    ].filter(Boolean);
    expect(templates.length).toBeGreaterThan(20);
    for (const template of templates) expect(() => parseTemplate(template, { sprig: true })).not.toThrow();
  });
});
