import { hasCode } from '../../client/api-error.ts';
import { Http } from '../../client/http.ts';
import { connect } from '../../client/node/connect.ts';
import { systemClock as clock } from '../../client/node/system-clock.ts';
import { getObject, listPages } from '../../client/requests.ts';
import { messageOf } from '../../model/errors.ts';
import type { ServedKind } from '../../model/kind.ts';
import { note } from './output.ts';

const CRD: ServedKind = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  group: 'apiextensions.k8s.io',
  plural: 'customresourcedefinitions',
  namespaced: false,
  shortNames: [],
  verbs: [],
  subresources: {},
};

/** The CRDs of a cluster whose names are wanted. Only those are fetched whole, for a cluster may have thousands. */
export async function clusterCrds(
  where: { readonly kubeconfig?: string | undefined; readonly context?: string | undefined },
  isWanted: (name: string) => boolean,
): Promise<{ object: object; name: string; origin: string }[]> {
  const { transport, server } = await connect({ ...where, clock, warn: note });
  const http = new Http(transport, clock, { debug: () => undefined, info: note, warn: note, error: note });
  try {
    const names: string[] = [];
    for await (const { items } of listPages(http, { kind: CRD, namespace: '' }, { metadataOnly: true }))
      names.push(...items.map(({ metadata }) => metadata.name).filter(isWanted));
    const found = [];
    for (const name of names) {
      const object = await getObject(http, { kind: CRD, namespace: '', name });
      if (object) found.push({ object, name, origin: name });
    }
    return found;
  } catch (error) {
    const remedy = hasCode(error, 403) ? `get and list on ${CRD.plural} must be granted` : 'check the kubeconfig';
    throw new Error(`${server}: ${messageOf(error)}; ${remedy}, or give CRD files with -f`, { cause: error });
  } finally {
    http.close();
  }
}
