export { EtcdClient, EtcdError, type EtcdMember, type EtcdStatus } from './client.ts';
export { etcdAt, etcdThrough, type EtcdTls } from './routes.ts';
