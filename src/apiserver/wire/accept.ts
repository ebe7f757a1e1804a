import { StatusError } from './status.ts';

/** A form in which a client takes objects. `as` is empty for the objects themselves. */
export interface Form {
  readonly as: string;
  readonly yaml: boolean;
}

const TRANSFORMS: Readonly<Record<string, readonly string[]>> = {
  'meta.k8s.io/v1': ['Table', 'PartialObjectMetadata', 'PartialObjectMetadataList'],
  'apidiscovery.k8s.io/v2': ['APIGroupDiscoveryList'],
};

/** 406. */
export function notAcceptable(message: string): StatusError {
  return new StatusError(406, 'NotAcceptable', message);
}

/** The first form in an Accept header that can be served, given the group and version of the transforms on offer. */
export function chooseForm(accept: string | undefined, transforms: string): Form {
  if (!accept || accept === 'application/json') return { as: '', yaml: false };
  const choices = accept.split(',').map((choice) => {
    const [type = '', ...parameters] = choice.split(';').map((part) => part.trim());
    const get = (name: string): string => parameters.find((part) => part.startsWith(`${name}=`))?.split('=')[1] ?? '';
    return { type, as: get('as'), version: `${get('g')}/${get('v')}`, weight: Number(get('q') || 1) };
  });
  for (const { type, as, version } of choices.sort((a, b) => b.weight - a.weight)) {
    if (!['application/json', 'application/yaml', 'application/*', '*/*'].includes(type)) continue;
    if (as === '' || (version === transforms && TRANSFORMS[transforms]?.includes(as)))
      return { as, yaml: type === 'application/yaml' };
  }
  throw notAcceptable('only the following media types are accepted: application/json, application/yaml');
}
