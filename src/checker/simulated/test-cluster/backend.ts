import type { HealthRule } from '../../../apiserver/stand-ins/memory.ts';
import type { Finding } from '../../../model/finding.ts';
import type { Kind } from '../../../model/kind.ts';
import type { StoredObject } from '../../../model/object.ts';
import type { Edit } from '../../item.ts';

/** The implementation behind a test cluster: a simulation, or a real server. */
export interface Backend {
  readonly outside: unknown;
  /** The objects of a kind, in one namespace unless the kind has none. */
  read(cluster: string, kind: Kind<unknown>, namespace: string): Promise<StoredObject[]>;
  write(cluster: string, edit: Edit): Promise<unknown>;
  setPodHealth(cluster: string, rule: HealthRule): void;
  settle(): Promise<void>;
  advance(duration: number): Promise<void>;
  restart(): Promise<void>;
  now(): number;
  findings(): Finding[];
  stop(): Promise<void>;
}
