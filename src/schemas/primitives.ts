import { z } from 'zod';
import type { TemplateMeta } from '../model/builtin/template.ts';

/** An integer, or a string such as a port's name or `25%`. */
export type IntOrString = number | string;
/** An integer, or a string such as a port's name or `25%`. */
export const IntOrString: z.ZodType<IntOrString> = z.union([z.int32(), z.string()]);

/** `parseQuantity` reads whatever matches this and has at most 64 characters. */
const QUANTITY = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d{1,3})?$/;

/** An amount such as `500m` or `2Gi`. */
export type Quantity = string;
/**
 * An amount such as `500m` or `2Gi`. It also accepts a bare integer, as in `cpu: 2`, which is stored as a number. The
 * type says `string` so that it fits the built-in kinds, which take both; read it with `parseQuantity`.
 */
export const Quantity = z.union([z.int(), z.string().max(64).regex(QUANTITY)]) as z.ZodType<Quantity>;

/** The fields of metadata that a template passes on. The others are set by the server. */
export const templateMeta: z.ZodType<TemplateMeta> = z.object({
  annotations: z.record(z.string(), z.string()).optional(),
  finalizers: z.array(z.string()).optional(),
  labels: z.record(z.string(), z.string()).optional(),
  name: z.string().optional(),
  namespace: z.string().optional(),
});
