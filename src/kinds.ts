export * from './model/builtin/index.generated.ts';
export type { Template, TemplateMeta } from './model/builtin/template.ts';
