export * from './core.generated.ts';
export { IntOrString, Quantity } from './primitives.ts';
export { compareQuantities, type ParsedQuantity, parseQuantity } from './quantities.ts';
export type { ObjectSchema } from './object-schema.ts';
export { createValidator, type Validator } from '../validation/validator.ts';
