// What `evenkeel cluster` needs of the local provider. The command line imports nothing else from this provider.

export { dataFolderOf, openDataFolder } from '../host/data-folder.ts';
export { findVersion, partsOf, type Part, type Shape } from './cluster-template.ts';
export { createParts } from './create-parts.ts';
export { isPermanentFailure } from './failures.ts';
export { withLock } from './lock.ts';
export { kubeconfigFile, OPERATORS, OwnManagement } from './own-management.ts';
