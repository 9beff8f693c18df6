// The protocol's reference server, from its makers' package.
export const EVERYTHING = require.resolve('@modelcontextprotocol/server-everything/dist/index.js');
export const EVERYTHING_ON_STDIO = { command: process.execPath, args: [EVERYTHING, 'stdio'] };
