import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

const FOLDERS = ['domain', 'workflows', 'infra', 'activities', 'workers', 'client', 'demo', 'test'];

/** Lets `folder` import, besides itself, only `folders`, and only the packages that match `packages`. */
function layer(folder, { folders = [], typesOf = [], packages }) {
  const patterns = FOLDERS.filter((other) => other !== folder && !folders.includes(other)).map((other) => ({
    regex: `^(\\.\\./)+${other}(/|$)`,
    allowTypeImports: typesOf.includes(other),
    message: `${folder}/ may not import ${other}/: see docs/architecture.md.`,
  }));
  if (packages) patterns.push({ regex: `^(?!\\.|(${packages})$)`, message: `${folder}/ may import only ${packages}.` });
  return {
    files: [`${folder}/**/*.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

/** The import rule above cannot see `import()`, so lazy loading of other folders is ruled here. */
function lazyImports(files, forbidden) {
  const selector = `ImportExpression[source.value=/^(\\.\\.\\u002F)+(${forbidden.join('|')})\\u002F/]`;
  const message = 'Only client/cli/ loads other folders lazily, and only workers/ and demo/.';
  return { files, rules: { 'no-restricted-syntax': ['error', { selector, message }] } };
}

export default ts.config(
  { ignores: ['**/dist/'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js', '**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] } },
  {
    files: ['{domain,workflows,infra,activities,workers,client,demo,vscode}/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  layer('domain', { packages: 'zod' }),
  layer('workflows', { folders: ['domain'], typesOf: ['activities'], packages: '@temporalio/workflow' }),
  layer('infra', { folders: ['domain'] }),
  layer('activities', { folders: ['domain', 'infra'] }),
  layer('workers', { folders: ['domain', 'workflows', 'infra', 'activities'] }),
  layer('client', { folders: ['domain', 'infra'] }),
  layer('demo', { folders: ['domain'] }),
  lazyImports(['{domain,workflows,infra,activities,workers,client,demo}/**/*.ts'], FOLDERS),
  lazyImports(['client/cli/**/*.ts'], ['workflows', 'activities', 'test']),
);
