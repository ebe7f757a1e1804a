/**
 * What a field holds when a request leaves it out, which follows from its Go type. `absent`: nothing, though a zero
 * that is sent stays. `null` and `zero`: that value. With none of these, a zero value is the same as no value.
 */
export type Unset = 'absent' | 'null' | 'zero';

/** One field of a Go type. */
export interface FieldFacts {
  /** A scalar or the name of a type, after `[]` for a list or `{}` for a map. */
  readonly type: string;
  /** Its protobuf field number, after those of the inlined structs that hold it. */
  readonly tag?: readonly number[];
  readonly unset?: Unset;
  readonly required?: boolean;
  readonly default?: string | number | boolean;
  readonly enum?: readonly string[];
  readonly list?: 'set' | 'map';
  readonly keys?: readonly string[];
  readonly map?: 'atomic' | 'granular';
  readonly patch?: string;
  readonly mergeKey?: string;
}
