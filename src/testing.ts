/**
 * Testing without a cluster: a simulator that injects faults, and a cluster for ordinary unit tests.
 *
 * @packageDocumentation
 */
export { check, type CheckFinding, type CheckOptions, type CheckResult } from './checker/check.ts';
export type { FaultType } from './checker/faults/fault.ts';
export {
  defineScenario,
  type Exemption,
  type Outside,
  type Scenario,
  type ScenarioCluster,
  type ScenarioObject,
  type ScenarioOptions,
  type Setting,
} from './checker/scenario.ts';
export {
  startTestCluster,
  type TestCluster,
  type TestClusterOptions,
  type TestObjects,
} from './checker/simulated/test-cluster/test-cluster.ts';
export type { TraceEntry } from './checker/trace.ts';
export type { CheckFindingType } from './checker/verdict.ts';
export type { ClusterView, World } from './checker/simulated/world/view.ts';
