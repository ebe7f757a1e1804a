/**
 * Testing without a cluster: a simulator that injects faults, and a cluster for ordinary unit tests.
 *
 * @packageDocumentation
 */
export { check } from './checker/scenarios/check-scenario.ts';
export type { ScenarioCluster, ScenarioObject } from './checker/clusters/scenario-objects.ts';
export { defineScenario } from './checker/scenarios/define-scenario.ts';
export type { ProgramScenarioOptions } from './checker/external/program-scenario.ts';
export type { Exemption, ScriptOptions } from './checker/script.ts';
export { type CheckFinding, type CheckOptions, type CheckResult } from './checker/check.ts';
export type { FaultType } from './checker/faults/fault.ts';
export {
  type ExecAnswer,
  type Outside,
  type PodCall,
  type Scenario,
  type ScenarioOptions,
  type Setting,
} from './checker/simulated/scenario.ts';
export {
  startTestCluster,
  type TestCluster,
  type TestClusterOptions,
  type TestObjects,
} from './checker/simulated/test-cluster/test-cluster.ts';
export type { TraceEntry } from './checker/trace.ts';
export type { CheckFindingType } from './checker/problem.ts';
export type { ClusterView, PodHealth, PodSelector, World } from './checker/world.ts';
