// What `evenkeel cluster` needs of the local provider. The command line imports nothing else from this provider.

export { dataFolderOf, openDataFolder } from '../host/data-folder.ts';
export { findVersion, partsOf, type Part, type Shape, createParts } from './cluster-template.ts';
export { isPermanentFailure } from '../host-error.ts';
export { withLock } from './lock.ts';
export { kubeconfigFile, OPERATORS, OwnManagement } from './own-management.ts';
