import { Secret } from 'evenkeel/kinds';
import { parse } from 'yaml';
import { Admin } from '../support/admin.ts';

/** The administrator that a kubeconfig with a token makes one. */
export function adminOf(kubeconfig: string, namespace = 'default'): Admin {
  const { clusters, users } = parse(kubeconfig);
  const { server: url, 'certificate-authority-data': ca } = clusters[0].cluster;
  return new Admin({ url, ca: atob(ca), token: users[0].user.token }, namespace);
}

/** The administrator of a workload cluster, by its kubeconfig as that is now. */
export async function workloadOf(home: Admin, cluster: string, namespace?: string): Promise<Admin> {
  return adminOf(atob((await home.get(Secret, `${cluster}-kubeconfig`)).data.value), namespace);
}

/** Such as `True/Ready`. */
export function conditionOf(object, wanted: string): string | undefined {
  const found = object?.status?.conditions?.find(({ type }) => type === wanted);
  return found && `${found.status}/${found.reason}`;
}
