import { isDeepStrictEqual } from 'node:util';
import type {
  Column,
  Convertible,
  CrdSchema,
  OlderVersion,
  Resource,
  ResourceObject,
  ScalePaths,
  Schema,
} from 'evenkeel';
import { OWN_ANNOTATION } from '../api/names.ts';
import { CONVERSION_DATA, decodeData, encodeData, restore } from './conversion-data.ts';
import { type Fields, isEmpty } from './json.ts';
import { olderSchema } from './older-schema.ts';
import { type Codec, type Field, SAME } from './table.ts';

/** How one kind differs at an older version. */
export interface Differences {
  /** The default is no difference. */
  readonly spec?: Codec;
  /** The default is that the kind has no status. */
  readonly status?: Codec;
  /** The default is none. */
  readonly columns?: readonly Column[];
  /** The fields that are accepted and not stored, in words, for the warning that clients get. The default is none. */
  readonly dropped?: string;
  /** Adds the conversion data only to an object that needs it. Upstream has none for such a kind. The default is false. */
  readonly isDataOptional?: boolean;
}

type Given = Convertible<unknown, unknown>;
type Parts = { readonly spec?: unknown; readonly status?: unknown };

/** The API server refuses a converted object whose annotations are larger in total. */
const MAX_ANNOTATIONS = 256 * 1024;
const MAX_PROBLEMS_LENGTH = 1000;

function roomIn(annotations: Readonly<Record<string, string | undefined>>, key: string): number {
  const others = Object.entries(annotations).filter(([name, value]) => name !== key && value !== undefined);
  return MAX_ANNOTATIONS - Buffer.byteLength(key + others.flat().join(''));
}

/** Builds an older version of a kind from its differences. The objects are plain JSON here, whatever `Spec` says. */
export function olderVersion<Spec, Status>(
  { apiVersion, kind, crd: definition }: Resource<ResourceObject<Spec, Status>>,
  { spec = SAME, status, columns, dropped, isDataOptional }: Differences,
): OlderVersion<unknown, NonNullable<Spec>, Status> {
  function convert(direction: 'up' | 'down', object: Parts, { metadata, crd }: Given, problems: string[] = []): Parts {
    const field = (path: string): Field => ({ path, namespace: metadata.namespace, crd, problems });
    return {
      spec: spec[direction](object.spec ?? {}, field('spec')),
      status: status?.[direction](object.status ?? (direction === 'down' ? {} : undefined), field('status')),
    };
  }

  /** What a trip to the older version and back makes of an object, or `undefined` if it would be refused. */
  function roundTrip(object: Parts, given: Given): Parts | undefined {
    try {
      // The version in a reference does not come back, so no CRD is needed.
      return convert('up', convert('down', object, { ...given, crd: () => undefined }), given);
    } catch {
      return undefined;
    }
  }

  function toCurrent(given: Given): Parts & { annotations: Fields } {
    const annotations = { [CONVERSION_DATA]: undefined, [OWN_ANNOTATION.conversionProblems]: undefined };
    const data = given.metadata.annotations?.[CONVERSION_DATA];
    let result = convert('up', given, given);
    const saved = data === undefined ? undefined : decodeData(data);
    const unedited = saved && roundTrip(saved, given);
    if (saved && unedited) {
      result = {
        spec: restore(result.spec, unedited.spec, saved.spec),
        status: restore(result.status, unedited.status, saved.status),
      };
    }
    return { spec: result.spec, status: given.status && status && (result.status ?? {}), annotations };
  }

  function fromCurrent(given: Given): Parts & { annotations: Fields } {
    const problems: string[] = [];
    const result = convert('down', given, given, problems);
    const current = { spec: isEmpty(given.spec) ? undefined : given.spec, status: given.status };
    const isNeeded = !isDataOptional || !isDeepStrictEqual(roundTrip(current, given), current);
    const own = given.metadata.annotations ?? {};
    const room = roomIn(own, CONVERSION_DATA) - OWN_ANNOTATION.conversionProblems.length - 3 * MAX_PROBLEMS_LENGTH;
    const data = isNeeded ? encodeData({ kind, apiVersion, ...current }, room) : undefined;
    if (isNeeded && !data)
      problems.push(`there is no room for ${CONVERSION_DATA}, so edit this object at v1beta2 only`);
    const report = problems.join('; ').slice(0, MAX_PROBLEMS_LENGTH);
    const fits = Buffer.byteLength(report) <= roomIn(own, OWN_ANNOTATION.conversionProblems);
    const annotations = { [CONVERSION_DATA]: data, [OWN_ANNOTATION.conversionProblems]: (fits && report) || undefined };
    return { ...result, annotations };
  }

  const [current] = definition.spec.versions;
  const schemas = current?.schema.openAPIV3Schema.properties as Record<string, CrdSchema>;
  return {
    spec: olderSchema(spec.schema(schemas.spec)),
    status: status && (olderSchema(status.schema(schemas.status)) as Schema<object>),
    columns,
    scale: current?.subresources.scale as ScalePaths | undefined,
    deprecated: `this version of ${kind} is deprecated; use ${apiVersion}${dropped ? `. Not stored: ${dropped}` : ''}`,
    toCurrent,
    fromCurrent,
  } as OlderVersion<unknown, NonNullable<Spec>, Status>;
}
