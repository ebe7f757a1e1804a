import { timestamp } from '../../model/clock.ts';
import { type JsonObject, setMember } from '../../model/json.ts';
import { type Schema, valuesOf } from '../../validation/schema.ts';
import { builtInSchema } from '../schema/built-in-schemas.ts';
import { checkDepth, MAX_DEPTH, parseJson } from './body.ts';
import { badRequest, type StatusError } from './status.ts';

/** The media type in which client-go sends built-in kinds. */
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
const NESTED_SCHEMA = builtInSchema('apiextensions.v1.JSONSchemaProps');
const NOTHING = Buffer.alloc(0);
/** The range of years that RFC 3339 can write, in seconds since the epoch. */
const [EARLIEST, LATEST] = [-62_135_596_800, 253_402_300_799];

type Value = bigint | Buffer;
/** The values of each field number, in order. */
type Message = ReadonlyMap<number, readonly Value[]>;

function malformed(why: string): StatusError {
  return badRequest(`proto: ${why}`);
}

/** Decodes a request body in Kubernetes' protobuf envelope to what JSON would have given. */
export function decodeProtobuf(body: Uint8Array, schema: Schema): JsonObject {
  const bytes = Buffer.from(body);
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) throw malformed('the body does not begin with "k8s\\0"');
  const envelope = readMessage(bytes.subarray(MAGIC.length));
  const type = readMessage(bytesAt(envelope, 1));
  const object = decodeStruct(readMessage(bytesAt(envelope, 2)), schema, 0);
  return { ...object, apiVersion: bytesAt(type, 1).toString(), kind: bytesAt(type, 2).toString() };
}

function readMessage(bytes: Buffer): Message {
  const message = new Map<number, Value[]>();
  let offset = 0;
  const take = (length: number): Buffer => {
    if (offset + length > bytes.length) throw malformed('unexpected EOF');
    return bytes.subarray(offset, (offset += length));
  };
  const varint = (): bigint => {
    for (let [value, shift] = [0n, 0n]; shift < 70n; shift += 7n) {
      const byte = bytes[offset++];
      if (byte === undefined) throw malformed('unexpected EOF');
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed('integer overflow');
  };
  while (offset < bytes.length) {
    const key = Number(varint());
    const wireType = key % 8;
    if (![0, 1, 2, 5].includes(wireType) || key < 8) throw malformed(`illegal tag ${key}`);
    const value = wireType === 0 ? varint() : take(wireType === 2 ? Number(varint()) : wireType === 1 ? 8 : 4);
    const number = Math.floor(key / 8);
    if (!message.get(number)?.push(value)) message.set(number, [value]);
  }
  return message;
}

function asBytes(value: Value = NOTHING): Buffer {
  if (typeof value === 'bigint') throw malformed('wrong wireType');
  return value;
}

function asInteger(value: Value = 0n): number {
  if (typeof value !== 'bigint') throw malformed('wrong wireType');
  return Number(BigInt.asIntN(64, value));
}

function bytesAt(message: Message, number: number): Buffer {
  return asBytes(message.get(number)?.at(-1));
}

function integerAt(message: Message, number: number): number {
  return asInteger(message.get(number)?.at(-1));
}

function decodeStruct(message: Message, schema: Schema, depth: number): JsonObject {
  if (depth > MAX_DEPTH / 2) throw malformed('exceeded max depth');
  const struct: JsonObject = {};
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    const tag = property.field?.tag ?? [];
    const holder = tag.slice(0, -1).reduce((outer, number) => readMessage(bytesAt(outer, number)), message);
    const values = holder.get(tag.at(-1) ?? 0);
    if (values) struct[key] = decodeField(values, property, depth + 1);
  }
  return struct;
}

function decodeField(values: readonly Value[], schema: Schema, depth: number): unknown {
  const { items } = schema;
  if (items) return values.map((value) => decodeValue(value, items, depth));
  const entries = valuesOf(schema);
  if (!entries) return decodeValue(values.at(-1), schema, depth);
  const map: JsonObject = {};
  for (const entry of values.map((value) => readMessage(asBytes(value)))) {
    setMember(map, bytesAt(entry, 1).toString(), decodeValue(entry.get(2)?.at(-1), entries, depth));
  }
  return map;
}

function decodeValue(value: Value | undefined, schema: Schema, depth: number): unknown {
  const { goType } = schema;
  if (goType === 'string') return asBytes(value).toString();
  if (goType === 'byte') return asBytes(value).toString('base64');
  if (goType === 'boolean') return asInteger(value) !== 0;
  if (goType === 'int32' || goType === 'int64') {
    const number = asInteger(value);
    return typeof value === 'bigint' && !Number.isSafeInteger(number) ? BigInt.asIntN(64, value) : number;
  }
  if (goType === 'double') {
    if (asBytes(value).length !== 8) throw malformed('wrong wireType');
    const number = asBytes(value).readDoubleLE();
    checkDepth(number);
    return number;
  }
  const message = readMessage(asBytes(value));
  const nested = (bytes: Value): unknown => decodeValue(bytes, NESTED_SCHEMA, depth + 1);
  if (schema.properties) return decodeStruct(message, schema, depth);
  switch (goType) {
    case 'Time':
    case 'MicroTime':
      return message.size === 0 ? null : decodeTime(message, goType === 'MicroTime');
    case 'Quantity':
      return bytesAt(message, 1).toString();
    case 'IntOrString':
      return integerAt(message, 1) === 0 ? integerAt(message, 2) : bytesAt(message, 3).toString();
    case 'CustomResourceSubresourceStatus':
      return {};
    case 'JSONSchemaPropsOrArray':
      return message.has(1) ? nested(bytesAt(message, 1)) : message.get(2)?.map(nested);
    case 'JSONSchemaPropsOrStringArray':
      return message.has(1) ? nested(bytesAt(message, 1)) : message.get(2)?.map((name) => asBytes(name).toString());
    case 'JSONSchemaPropsOrBool':
      return message.has(2) ? nested(bytesAt(message, 2)) : integerAt(message, 1) !== 0;
    case 'JSON':
    case 'FieldsV1':
    case 'RawExtension':
      return parseJson(bytesAt(message, 1).toString() || 'null', 'proto');
    default:
      throw malformed(`${goType} can be sent to this server only as JSON`);
  }
}

function decodeTime(message: Message, micro: boolean): string {
  const seconds = integerAt(message, 1);
  if (seconds < EARLIEST || seconds > LATEST) throw malformed('a time is out of range');
  const fraction = micro ? `.${String(Math.floor(integerAt(message, 2) / 1000)).padStart(6, '0')}` : '';
  return timestamp(seconds * 1000).replace('Z', `${fraction}Z`);
}
