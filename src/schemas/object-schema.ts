import { z } from 'zod';

/** A zod object whose values have the type `T`. It has `.pick()`, `.omit()`, `.extend()` and `.partial()`. */
export type ObjectSchema<T> = z.ZodObject<{
  [K in keyof T]-?: undefined extends T[K] ? z.ZodOptional<z.ZodType<Exclude<T[K], undefined>>> : z.ZodType<T[K]>;
}>;

/** Like `z.object()`, but the compiler checks that the shape has each field of `T`, with its type. */
export function objectSchema<T>(shape: { [K in keyof Required<T>]: z.ZodType<T[K]> }): ObjectSchema<T> {
  return z.object(shape as z.ZodRawShape) as ObjectSchema<T>;
}
