import { issueCertificate } from '../support/certificates.ts';

export const TLS = {
  static: { member: { peerSecret: 'peer', serverSecret: 'server' }, operatorSecret: 'etcd-client' },
};

export const dataOf = (stem: string, { cert, key }, authority) => ({
  [`${stem}.crt`]: btoa(cert),
  [`${stem}.key`]: btoa(key),
  [`${stem}-ca.crt`]: btoa(authority.cert),
});

/** The data of the three Secrets of `TLS`, by name, for the cluster `demo`; and what a client needs. Peers have their own authority. */
export async function issueSecrets(namespace: string) {
  const [authority, peers] = await Promise.all([issueCertificate('etcd'), issueCertificate('peers')]);
  const member = { hosts: [`*.demo.${namespace}.svc`], usages: ['serverAuth', 'clientAuth'] };
  const client = await issueCertificate('client', authority, { usages: ['clientAuth'] });
  const secrets = {
    peer: dataOf('peer', await issueCertificate('peer', peers, member), peers),
    server: dataOf('server', await issueCertificate('server', authority, member), authority),
    'etcd-client': dataOf('etcd-client', client, authority),
  };
  return { secrets, authority, member, tls: { ...client, ca: authority.cert } };
}
