/**
 * Testing without a cluster: a simulator that injects faults, and a cluster for ordinary unit tests.
 *
 * @packageDocumentation
 */
export { check, type CheckFinding, type CheckOptions, type CheckResult } from './simulator/check.ts';
export type { FaultType } from './simulator/faults/fault.ts';
export {
  defineScenario,
  type Exemption,
  type Outside,
  type Scenario,
  type ScenarioCluster,
  type ScenarioObject,
  type ScenarioOptions,
  type Setting,
} from './simulator/scenario.ts';
export {
  startTestCluster,
  type TestCluster,
  type TestClusterOptions,
  type TestObjects,
} from './simulator/test-cluster/test-cluster.ts';
export type { TraceEntry } from './simulator/trace.ts';
export type { CheckFindingType } from './simulator/verdict.ts';
export type { ClusterView, World } from './simulator/world/view.ts';
