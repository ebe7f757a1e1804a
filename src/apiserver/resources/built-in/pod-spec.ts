import type { JsonObject } from '../../../model/json.ts';
import { at, numberAt, recordAt, recordsAt, textAt, textsAt } from '../../schema/fields.ts';
import { parseQuantity } from '../../../model/quantity.ts';
import { duplicate, type FieldError, forbidden, invalid, missing, required } from '../../../validation/field-error.ts';
import { named, validateAnnotations, validateLabels } from '../metadata.ts';
import { checkDataKey, checkDnsLabel, checkPortName, checkSubdomain } from '../names.ts';

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc'];
/** The field that a volume's source cannot do without. */
const SOURCE_NEEDS = { configMap: 'name', hostPath: 'path', persistentVolumeClaim: 'claimName', secret: 'secretName' };

/** An error if a port is out of range. */
export function validatePort(field: string, port: number): FieldError[] {
  return port >= 1 && port <= 65_535 ? [] : [invalid(field, port, 'must be between 1 and 65535, inclusive')];
}

function* validateName(item: JsonObject, path: string, taken: Set<unknown>): Iterable<FieldError> {
  const name = textAt(item, 'name');
  if (name === '') yield required(`${path}.name`);
  else if (taken.has(name)) yield duplicate(`${path}.name`, name);
  else yield* named(`${path}.name`, name, checkDnsLabel);
  taken.add(name);
}

function* validateSource({ name: _, ...sources }: JsonObject, path: string): Iterable<FieldError> {
  for (const other of Object.keys(sources).slice(1))
    yield forbidden(`${path}.${other}`, 'may not specify more than 1 volume type');
  for (const [source, field] of Object.entries(SOURCE_NEEDS))
    if (sources[source] && !at(sources[source], field)) yield required(`${path}.${source}.${field}`);
}

function* validatePorts(container: JsonObject, path: string): Iterable<FieldError> {
  const names = new Set<string>();
  for (const [index, port] of recordsAt(container, 'ports').entries()) {
    const [here, name] = [`${path}.ports[${index}]`, textAt(port, 'name')];
    if (names.has(name)) yield duplicate(`${here}.name`, name);
    else if (name) yield* named(`${here}.name`, name, checkPortName);
    if (name) names.add(name);
    const field = `${here}.containerPort`;
    yield* port.containerPort === 0 ? [required(field)] : validatePort(field, numberAt(port, 'containerPort'));
  }
}

function* validateEnvironment(container: JsonObject, path: string): Iterable<FieldError> {
  for (const [index, variable] of recordsAt(container, 'env').entries()) {
    const here = `${path}.env[${index}]`;
    if (!variable.name) yield required(`${here}.name`);
    if (!variable.valueFrom) continue;
    const sources = Object.keys(recordAt(variable, 'valueFrom'));
    const refuse = (why: string): FieldError => invalid(`${here}.valueFrom`, '', why);
    if (sources.length === 0)
      yield refuse('must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
    else if (variable.value) yield refuse('may not be specified when `value` is not empty');
    else if (sources.length > 1) yield refuse('may not have more than one field specified at a time');
    for (const source of sources.filter((name) => name === 'configMapKeyRef' || name === 'secretKeyRef')) {
      const [field, reference] = [`${here}.valueFrom.${source}`, at(variable.valueFrom, source)];
      yield* named(`${field}.name`, textAt(reference, 'name'), checkSubdomain);
      const key = textAt(reference, 'key');
      yield* key ? named(`${field}.key`, key, checkDataKey) : [required(`${field}.key`)];
    }
  }
}

function* validateMounts(container: JsonObject, path: string, volumes: ReadonlySet<unknown>): Iterable<FieldError> {
  const paths = new Set<unknown>();
  for (const [index, mount] of recordsAt(container, 'volumeMounts').entries()) {
    const here = `${path}.volumeMounts[${index}]`;
    if (!volumes.has(mount.name)) yield missing(`${here}.name`, mount.name);
    if (!mount.mountPath) yield required(`${here}.mountPath`);
    else if (paths.has(mount.mountPath)) yield invalid(`${here}.mountPath`, mount.mountPath, 'must be unique');
    paths.add(mount.mountPath);
    if (textAt(mount, 'subPath').startsWith('/'))
      yield invalid(`${path}.volumeMounts.subPath`, mount.subPath, 'must be a relative path');
  }
}

function* validateResources(container: JsonObject, path: string): Iterable<FieldError> {
  const amount = (text: unknown): bigint => parseQuantity(String(text))?.nanos ?? 0n;
  for (const list of ['limits', 'requests']) {
    for (const [name, text] of Object.entries(recordAt(container, `resources.${list}`)))
      if (amount(text) < 0n)
        yield invalid(`${path}.resources.${list}[${name}]`, text, 'must be greater than or equal to 0');
  }
  const requests = recordAt(container, 'resources.requests');
  for (const [name, limit] of Object.entries(recordAt(container, 'resources.limits'))) {
    if (requests[name] === undefined || amount(requests[name]) <= amount(limit)) continue;
    const why = `must be less than or equal to ${name} limit of ${String(limit)}`;
    yield invalid(`${path}.resources.requests`, requests[name], why);
  }
}

function* validateProbes(container: JsonObject, path: string, mayProbe: boolean): Iterable<FieldError> {
  for (const name of ['livenessProbe', 'readinessProbe', 'startupProbe'].filter((probe) => container[probe])) {
    const [here, probe] = [`${path}.${name}`, recordAt(container, name)];
    if (!mayProbe) {
      yield forbidden(here, 'may not be set for init containers without restartPolicy=Always');
      continue;
    }
    const [handler, ...others] = HANDLERS.filter((key) => probe[key]);
    if (!handler) yield required(here, 'must specify a handler type');
    for (const other of others) yield forbidden(`${here}.${other}`, 'may not specify more than 1 handler type');
    if (handler === 'exec' && textsAt(probe, 'exec.command').length === 0) yield required(`${here}.exec.command`);
    const port = at(probe, `${handler}.port`);
    if (typeof port === 'number') yield* validatePort(`${here}.${handler}.port`, port);
    if (typeof port === 'string') yield* named(`${here}.${handler}.port`, port, checkPortName);
    if (name !== 'readinessProbe' && probe.successThreshold !== 1)
      yield invalid(`${here}.successThreshold`, probe.successThreshold, 'must be 1');
  }
}

/** The common mistakes in the spec of a Pod or of a template. */
export function* validatePodSpec(spec: JsonObject, path: string): Iterable<FieldError> {
  const [names, volumes, containers] = [new Set<unknown>(), new Set<unknown>(), new Set<unknown>()];
  for (const [index, volume] of recordsAt(spec, 'volumes').entries()) {
    const here = `${path}.volumes[${index}]`;
    const errors = [...validateName(volume, here, names), ...validateSource(volume, here)];
    if (errors.length === 0) volumes.add(volume.name);
    yield* errors;
  }
  if (recordsAt(spec, 'containers').length === 0) yield required(`${path}.containers`);
  for (const list of ['containers', 'initContainers']) {
    for (const [index, container] of recordsAt(spec, list).entries()) {
      const here = `${path}.${list}[${index}]`;
      yield* validateName(container, here, containers);
      if (!container.image) yield required(`${here}.image`);
      yield* validatePorts(container, here);
      yield* validateEnvironment(container, here);
      yield* validateMounts(container, here, volumes);
      yield* validateResources(container, here);
      yield* validateProbes(container, here, list === 'containers' || container.restartPolicy === 'Always');
    }
  }
  yield* validateLabels(`${path}.nodeSelector`, recordAt(spec, 'nodeSelector'));
  for (const field of ['hostname', 'subdomain'])
    if (spec[field]) yield* named(`${path}.${field}`, textAt(spec, field), checkDnsLabel);
  if (spec.serviceAccountName)
    yield* named(`${path}.serviceAccountName`, textAt(spec, 'serviceAccountName'), checkSubdomain);
}

/** The common mistakes in a Pod template. */
export function* validatePodTemplate(template: JsonObject, path: string): Iterable<FieldError> {
  yield* validateLabels(`${path}.labels`, recordAt(template, 'metadata.labels'));
  yield* validateAnnotations(`${path}.annotations`, recordAt(template, 'metadata.annotations'));
  yield* validatePodSpec(recordAt(template, 'spec'), `${path}.spec`);
}
