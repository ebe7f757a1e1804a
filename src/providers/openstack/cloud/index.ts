export type { NewVolume, Volume } from './cinder.ts';
export { type Cloud, Clouds } from './clouds.ts';
export type { Identity } from './credentials.ts';
export { CloudError, type CloudFault, isFault } from './error.ts';
export type { Image, ImageFilter } from './glance.ts';
export type * from './neutron-resources.ts';
export type { NeutronFilter } from './neutron.ts';
export type { BlockDevice, Flavor, NewServer, Server, ServerGroup, Zone } from './nova.ts';
export type * from './octavia.ts';
