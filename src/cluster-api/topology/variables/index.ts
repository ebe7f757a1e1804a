// The variables of a ClusterClass, and their values in a Cluster. See docs/cluster-class-variables.md.

export { definitionProblems, type VariableDefinition } from './definitions.ts';
export { valueProblems, type VariableValue, withDefaults } from './values.ts';
