/** Marks a CRD as installed by an operator, whose name is its value. */
export const INSTALLED_BY = 'evenkeel/installed-by';
/** The field manager of what is applied from files. */
export const FILE_MANAGER = 'evenkeel';
/** The field manager of what a running operator changes in webhook configurations and conversions. */
export const CA_MANAGER = 'evenkeel/ca';
/** Lists the definitions that were installed in a CRD. */
export const DEFINITIONS = 'evenkeel/definitions';
/** The field manager of the writes that move objects to a new version. They change no field. */
export const MIGRATION_MANAGER = 'evenkeel/migration';
