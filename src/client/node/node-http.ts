/** An `import` would run the module's getters, which load all of Node's `fetch`: that takes 70 ms and 7 MiB. */
export const http = process.getBuiltinModule('node:http');
