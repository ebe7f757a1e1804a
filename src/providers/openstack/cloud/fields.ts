import { z } from 'zod';

/** Services, versions and extensions differ in whether an empty field is absent, null or empty. */
export function orElse<T>(schema: z.ZodType<T>, empty: () => NoInfer<T>): z.ZodType<T> {
  return schema.nullish().transform((value) => value ?? empty());
}

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return orElse(z.array(item), () => []);
}

export function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return orElse<T | undefined>(schema, () => undefined);
}

export const id = z.string().min(1);
/** `''` if there is none. */
export const text = orElse(z.string(), () => '');
export const texts = listOf(z.string());
export const dictionary = orElse(z.record(z.string(), z.string()), () => ({}));

export interface Named {
  readonly name?: string;
  readonly description?: string;
}
export type ByName = Pick<Named, 'name'>;
