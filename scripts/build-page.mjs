// Bundles the browser workspace's page, with its libraries, into dist/page.
import { build } from 'esbuild';

await build({
  entryPoints: {
    page: 'client/web/page/main.tsx',
    style: 'client/web/page/styles/index.css',
    icon: 'client/web/page/icon.svg',
  },
  outdir: 'dist/page',
  bundle: true,
  minify: true,
  loader: { '.svg': 'copy' },
  // In a browser the Markdown parser would decode entities through innerHTML, which the page's policy forbids.
  conditions: ['worker'],
  logLevel: 'warning',
});
