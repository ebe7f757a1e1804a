import { type Context, kind, type Kind, type KubeObject, type OwnerReference, Waiting } from 'evenkeel';
import type { NewName } from '../../api/machine-naming.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import type { ClusterFacts } from '../common/cluster-facts.ts';
import { addOwner, groupOf } from '../common/metadata.ts';
import { getExternal } from './external.ts';
import type { ProviderObject } from './roles.ts';

/** What a Machine's provider objects are cloned from. */
export interface Templates {
  readonly bootstrap: ProviderObject | undefined;
  readonly infrastructure: ProviderObject;
}

/** Returns both templates, or a `Waiting` that names what is missing. */
export async function findTemplates(
  ctx: Context,
  { bootstrap, infrastructureRef }: MachineSpec,
): Promise<Templates | Waiting> {
  const config = bootstrap.configRef && (await getExternal(ctx, bootstrap.configRef, (object) => object));
  const infrastructure = await getExternal(ctx, infrastructureRef, (object) => object);
  if (infrastructure.view && (!config || config.view))
    return { bootstrap: config?.view, infrastructure: infrastructure.view };
  const lacking = [config, infrastructure].flatMap((each) => (each && each.is !== 'found' ? each : []));
  return (
    lacking.find((each) => each.is === 'unreadable')?.waiting ??
    new Waiting(lacking.map(({ title }) => `${title} does not exist`).join(', and '), 'object')
  );
}

/** Makes the Cluster an owner of the templates, so that they are moved and deleted with it. */
export async function adoptTemplates(ctx: Context, templates: Templates, cluster: ClusterFacts): Promise<void> {
  for (const template of [templates.bootstrap, templates.infrastructure]) {
    if (template)
      await ctx.update(template, template, (draft) => addOwner(draft, cluster.owner), { metadataOnly: true });
  }
}

/** The kind of a template's clones. */
export function cloneKind(template: Kind<unknown>): Kind {
  return kind(template.apiVersion, template.kind.replace(/Template$/, ''));
}

/** Creates an object from a template, like upstream's `CreateFromTemplate`, and returns its UID. */
export async function clone(
  ctx: Context,
  template: ProviderObject,
  { name, cluster, owner }: { name: NewName; cluster: string; owner: OwnerReference },
): Promise<string> {
  const { metadata, ...content } = template.spec?.template ?? {};
  const annotations = {
    ...metadata?.annotations,
    [ANNOTATION.clonedFromName]: template.metadata.name,
    [ANNOTATION.clonedFromGroupKind]: `${template.kind}.${groupOf(template)}`,
  };
  const labels = { ...metadata?.labels, [LABEL.clusterName]: cluster };
  const object = { ...content, metadata: { ...name, labels, annotations, ownerReferences: [owner] } };
  return ctx.create<KubeObject, string>(cloneKind(template), object, {
    owner: false,
    select: (made) => made.metadata.uid,
  });
}
