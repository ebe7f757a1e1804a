import type { Controller, Environment } from 'evenkeel';
import type { Settings } from '../core/common/settings.ts';
import { classController } from './class/controller.ts';
import { topologyController } from './controller.ts';
import { Calls } from './extensions/calls.ts';
import { extensionController } from './extensions/controller.ts';
import { Extensions } from './extensions/extensions.ts';

/** The controllers of ClusterClasses, topologies and ExtensionConfigs. They share the answers of extensions. */
export function topologyControllers(
  settings: Settings,
  environment: Pick<Environment, 'fetch' | 'clock' | 'signal'>,
): Controller[] {
  const calls = new Calls(environment);
  const extensions = new Extensions(calls, settings.labels);
  return [
    classController(settings, extensions),
    topologyController(settings, extensions),
    extensionController(settings, calls),
  ];
}
