import { timestamp } from '../../model/clock.ts';
import { commit } from '../lifecycle/commit.ts';
import { type ApiObject, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { type HttpResponse, jsonResponse } from '../wire/exchange.ts';
import { badRequest, conflict, CREATED, unclassified } from '../wire/status.ts';
import { type Call, decodeInput, readBody, writeOf } from './call.ts';
import { checkUid } from './put.ts';
import { existing } from './read.ts';
import { BINDING } from './subresource-kinds.ts';

function obstacleIn(pod: ApiObject): string | undefined {
  const node = textAt(pod, 'spec.nodeName');
  if (pod.metadata.deletionTimestamp) return 'is being deleted, cannot be assigned to a host';
  if (node) return `is already assigned to node "${node}"`;
  return recordsAt(pod, 'spec.schedulingGates').length > 0 ? 'has non-empty .spec.schedulingGates' : undefined;
}

/** POST of a Pod's Binding, by which a scheduler gives it a Node. */
export function bind(call: Call): HttpResponse {
  const { state, resource, namespace, name } = call;
  const write = writeOf(call);
  const sent = decodeInput(call, BINDING, readBody(call, BINDING.schema));
  if (sent.metadata.name !== name) throw badRequest('name in URL does not match name in Binding object');
  const binding = state.admission.admit('default', write, { ...sent, metadata: { ...sent.metadata, namespace } });
  const [kind, nodeName] = [textAt(binding, 'target.kind'), textAt(binding, 'target.name')];
  if (kind && kind !== 'Node')
    throw unclassified(`target.kind: Unsupported value: "${kind}": supported values: "Node", "<empty>"`);
  if (!nodeName) throw unclassified('target.name: Required value');
  state.admission.admit('validate', write, binding);

  const pod = existing(call).object;
  checkUid(call, sent.metadata.uid, pod.metadata.uid);
  const obstacle = obstacleIn(pod);
  if (obstacle) throw conflict({ group: '', plural: 'pods/binding' }, name, `pod ${name} ${obstacle}`);
  const annotations = { ...pod.metadata.annotations, ...(binding as ApiObject).metadata.annotations };
  const conditions = [
    ...recordsAt(pod, 'status.conditions').filter(({ type }) => type !== 'PodScheduled'),
    { type: 'PodScheduled', status: 'True', lastTransitionTime: timestamp(state.clock.now()) },
  ];
  const [spec, status] = [
    { ...recordAt(pod, 'spec'), nodeName },
    { ...recordAt(pod, 'status'), conditions },
  ];
  commit(state, resource, { ...pod, metadata: { ...pod.metadata, annotations }, spec, status }, write);
  return jsonResponse(201, CREATED);
}
