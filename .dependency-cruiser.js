// The order of the folders, which `npm run lint` enforces. Imports of types and `import()` count like any other.
const FOLDERS = ['domain', 'infra', 'lib', 'activities', 'workflows', 'workers', 'client'];
/** What each library may import of the others. */
const LIBRARIES = {
  sandbox: [],
  workspace: ['sandbox'],
  gate: ['sandbox', 'workspace'],
  tools: ['sandbox', 'workspace'],
  gateway: [],
  forge: [],
};
const SOURCE = `^(${FOLDERS.join('|')}|demo)/`;

const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });
const only = (name, from, allowed) => forbid(name, from, { path: '^', pathNot: allowed });

module.exports = {
  forbidden: [
    forbid('no-circles', SOURCE, { circular: true }),
    forbid('source-imports-no-tests', SOURCE, { path: '^(test|bench|chaos)/' }),
    ...FOLDERS.slice(0, -1).map((folder, at) =>
      forbid('folders-in-order', `^${folder}/`, { path: `^(${FOLDERS.slice(at + 1).join('|')}|demo)/` }),
    ),
    ...Object.entries(LIBRARIES).map(([library, others]) =>
      forbid('libraries-in-order', `^lib/${library}/`, { path: `^lib/(?!(${[library, ...others].join('|')})/)` }),
    ),
    forbid('libraries-know-no-runs', '^lib/', {
      path: '^(domain/run|infra/(store|workflow|temporal)|node_modules/@temporalio)',
    }),
    only('domain-is-pure', '^domain/', '^(domain|node_modules/zod)/'),
    only('workflows-are-pure', '^workflows/', '^(workflows|domain|activities|node_modules/@temporalio/workflow)/'),
    forbid('workflows-take-only-types', '^workflows/', { path: '^activities/', dependencyTypesNot: ['type-only'] }),
    forbid('demo-needs-only-domain', '^demo/', { path: SOURCE, pathNot: '^(demo|domain)/' }),
    // A user's compiler reads all that these lead to, and lacks the types of Septet's own dependencies.
    only('public-types-need-only-domain', '^client/types\\.ts', '^domain/'),
    // So that the library starts quickly. Each command of the CLI, and what starts a run, is loaded only when it is used.
    forbid('client-loads-lazily', '^client/(?!cli/|eval/|review/|start\\.ts)', {
      path: '^(lib|activities|workflows|workers)/',
      dependencyTypesNot: ['type-only', 'dynamic-import'],
    }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
