// A folder imports only from itself and from earlier rows.
const layers = [
  ['model', 'wasm'],
  ['wire', 'access', 'lines', 'series'],
  ['queue', 'extract'],
  ['os'],
  ['config'],
  ['client', 'process', 'init'],
  ['install', 'follow'],
  ['pmda', 'mmv', 'archive', 'sources'],
  ['agent'],
  ['cli'],
];
const inFolders = (folders) => `^src/(${folders.join('|')})/`;

module.exports = {
  forbidden: [
    ...layers.flatMap((row, index) =>
      row.map((folder) => ({
        name: `${folder}-imports-earlier-rows`,
        severity: 'error',
        from: { path: inFolders([folder]) },
        to: { path: '^src/', pathNot: inFolders([folder, ...layers.slice(0, index).flat()]) },
      })),
    ),
    {
      name: 'first-rows-do-no-io',
      severity: 'error',
      from: { path: inFolders([...layers.slice(0, 3).flat(), 'init']) },
      to: { path: '^(node:)?(fs|net|tty|dgram|child_process|worker_threads)|node_modules/(koffi|pino)/' },
    },
    {
      name: 'agent-uses-the-public-library',
      severity: 'error',
      from: { path: '^src/agent/' },
      to: { path: '^src/pmda/', pathNot: '^src/pmda/index\\.ts$' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
