/**
 * A Kubernetes API server in memory, with its garbage collector, for development and tests.
 *
 * @packageDocumentation
 */

export type { HttpsFront } from './apiserver/https-front.ts';
export { type EmbeddedCluster, type EmbeddedOptions, startEmbedded } from './embedded/cluster.ts';
