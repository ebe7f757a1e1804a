import { type Answer, type Call, checkLengths, matching, noRoute, page, refuse, type Row } from './http.ts';
import { networks, subnets } from './neutron-networks.ts';
import { ports, trunks } from './neutron-ports.ts';
import { changeInterface, floatingips, routers } from './neutron-routers.ts';
import { security_group_rules, security_groups } from './neutron-security.ts';
import { PROJECT, type Store, type TableName } from './store.ts';

const KINDS = { networks, subnets, ports, trunks, routers, floatingips, security_groups, security_group_rules };

const TAG_TESTS = {
  tags: (wanted, has) => wanted.every(has),
  'tags-any': (wanted, has) => wanted.some(has),
  'not-tags': (wanted, has) => !wanted.every(has),
  'not-tags-any': (wanted, has) => !wanted.some(has),
};

function filtered(rows: Row[], url: URL): Row[] {
  return matching(rows, url, Object.keys(TAG_TESTS)).filter((row) =>
    Object.entries(TAG_TESTS).every(([key, test]) => {
      const wanted = url.searchParams.get(key);
      return wanted === null || test(wanted.split(','), (tag) => row.tags.includes(tag));
    }),
  );
}

/** All or none of them are made. */
function create(store: Store, name: TableName, list: Row[]): Row[] {
  if (store.isFull(name, list.length))
    refuse(409, 'OverQuota', `Quota exceeded for resources: ['${name.slice(0, -1)}'].`);
  const made = [];
  try {
    for (const fields of list) {
      checkLengths(fields, 'name', 'description');
      if ('tags' in fields) refuse(400, 'HTTPBadRequest', "Attribute 'tags' not allowed in POST");
      made.push(KINDS[name].create(store, { name: '', description: '', tags: [], ...fields }));
    }
  } catch (error) {
    for (const { id } of made) store.tables[name].delete(id);
    throw error;
  }
  return made;
}

export function neutron(store: Store, { method, path, url, body }: Call): Answer {
  const [collection, id, action] = path;
  const name = collection.replaceAll('-', '_') as TableName;
  const kind = (Object.hasOwn(KINDS, name) && !store.settings.without.includes(name) && KINDS[name]) || noRoute();
  const [table, key] = [store.tables[name], name.slice(0, -1)];
  const show = (row: Row): Row => kind.show?.(store, row) ?? row;

  if (id === undefined && method === 'GET') {
    // The ports of gateways and floating IPs belong to no project, and a member does not see them.
    const visible = table
      .all()
      .filter((row) => row.project_id !== '' && (name !== 'subnets' || row.project_id === PROJECT));
    return page(name, filtered(visible, url).map(show), url, store.settings.pageSize);
  }
  if (id === undefined && method === 'POST') {
    const made = create(store, name, body[name] ?? [body[key]]).map(show);
    return { status: 201, body: body[name] ? { [name]: made } : { [key]: made[0] } };
  }
  const row = table.need(id);
  if (method === 'GET') return { status: 200, body: { [key]: show(row) } };
  if (row.project_id !== PROJECT) refuse(403, 'PolicyNotAuthorized', `rule:change_${key} is disallowed by policy`);
  if (method === 'DELETE') {
    kind.remove?.(store, row);
    table.delete(id);
    return { status: 204 };
  }
  if (action === 'tags') {
    if (new Set(body.tags).size < body.tags.length || body.tags.some((tag) => tag.length > 255))
      refuse(400, 'InvalidInput', 'Invalid input for operation: the tags are too long, or there are duplicates.');
    row.tags = body.tags;
    return { status: 200, body };
  }
  if (action) return changeInterface(store, row, action, body.subnet_id);
  checkLengths(body[key], 'name', 'description');
  Object.assign(row, body[key], kind.update?.(store, row, body[key]));
  return { status: 200, body: { [key]: show(row) } };
}
