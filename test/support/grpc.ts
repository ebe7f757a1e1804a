// Both sides of a call to etcd, in the form in which `fetch` carries gRPC: the trailers are among the headers.

import { decode, encode } from '../../src/etcd-client/messages.ts';

/** Such as `Cluster/MemberAdd`. */
export const methodOf = (url: string | URL) => String(url).split('etcdserverpb.')[1];

export const requestFields = (url, body) => decode(methodOf(url), 'requestType', Buffer.from(body));
export const requestBody = (url, fields) => encode(methodOf(url), 'requestType', fields);

export const replyFields = async (url, reply) =>
  decode(methodOf(url), 'responseType', Buffer.from(await reply.arrayBuffer()));
export const success = (url, fields = {}) =>
  new Response(encode(methodOf(url), 'responseType', fields), { headers: { 'grpc-status': '0' } });
export const refusal = (code: number, message: string) =>
  new Response(null, { headers: { 'grpc-status': String(code), 'grpc-message': encodeURIComponent(message) } });
