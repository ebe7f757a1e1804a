import { unstored } from '../lifecycle/commit.ts';
import { type DeleteOptions, deleteObject } from '../lifecycle/delete.ts';
import { builtInSchema } from '../schema/built-in-schemas.ts';
import { decodeBuiltIn } from '../schema/decode-built-in.ts';
import { type HttpResponse, jsonResponse } from '../wire/exchange.ts';
import { type FieldError, invalid, unsupported } from '../../validation/field-error.ts';
import { detailsOf } from '../wire/status.ts';
import { type Call, checkDryRun, checkOptions, flag, integer, readBody } from './call.ts';
import { answerList, answerObject } from './present.ts';
import { existing, page } from './read.ts';

const OPTIONS = builtInSchema('meta.v1.DeleteOptions');
const POLICIES = ['Foreground', 'Background', 'Orphan'];

/** Refuses delete options that are wrong. */
export function checkDeleteOptions({ propagationPolicy, orphanDependents, dryRun }: DeleteOptions): void {
  const errors: FieldError[] = [];
  if (propagationPolicy !== undefined) {
    if (orphanDependents !== undefined)
      errors.push(
        invalid('propagationPolicy', propagationPolicy, 'orphanDependents and deletionPropagation cannot be both set'),
      );
    if (!POLICIES.includes(propagationPolicy))
      errors.push(unsupported('propagationPolicy', propagationPolicy, [...POLICIES, 'nil']));
  }
  checkOptions('DeleteOptions', [...errors, ...checkDryRun(dryRun)]);
}

/** The options in the body, or else those in the query. */
function optionsOf(call: Call): DeleteOptions {
  const { request, query } = call;
  const inQuery = {
    gracePeriodSeconds: integer(query, 'gracePeriodSeconds'),
    orphanDependents: flag(query, 'orphanDependents'),
    propagationPolicy: query.get('propagationPolicy'),
    dryRun: query.getAll('dryRun'),
  };
  const hasBody = Boolean(request.body?.length);
  for (const name of Object.keys(inQuery))
    if (hasBody && query.has(name)) call.report(`the parameter ${name} of a DELETE with a body has no effect`);
  const unknown: string[] = [];
  const options = decodeBuiltIn(hasBody ? readBody(call, OPTIONS) : inQuery, OPTIONS, { unknown }) as DeleteOptions;
  for (const field of unknown) call.report(`DeleteOptions has no field ${field}`);
  checkDeleteOptions(options);
  return options;
}

/** DELETE of one object. */
export function remove(call: Call): HttpResponse {
  const { state, resource, name } = call;
  const options = optionsOf(call);
  const stored = existing(call).object;
  state.admission.admit('delete', { ...call, dryRun: options.dryRun !== undefined }, stored);
  const { object, gone } = deleteObject(state, resource, stored, options);
  if (!gone || resource.rules.returnsDeleted) {
    return answerObject(call, !gone && options.orphanDependents === false ? 202 : 200, unstored(object, resource));
  }
  const details = { ...detailsOf(resource, name), uid: object.metadata.uid };
  return jsonResponse(200, { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details });
}

/** DELETE of a collection. */
export function removeAll(call: Call): HttpResponse {
  const options = optionsOf(call);
  const { items, metadata } = page(call);
  for (const { object } of items)
    call.state.admission.admit('delete', { ...call, dryRun: options.dryRun !== undefined }, object);
  for (const { object } of items) deleteObject(call.state, call.resource, object, options);
  return answerList(call, items, metadata);
}
