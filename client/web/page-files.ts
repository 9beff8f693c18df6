import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { html } from 'hono/html';
import { builtFile } from '../../infra/stack/build';

const FILES = { 'page.js': 'text/javascript', 'style.css': 'text/css', 'icon.svg': 'image/svg+xml' };

/** With no `token`, the browser is known by a cookie or by a proxy. */
export function pageFiles({ token, repo }: { token?: string; repo: string }): Hono {
  const query = token ? `?token=${token}` : '';
  const app = new Hono();
  for (const [name, type] of Object.entries(FILES)) {
    app.get(`/${name}`, async (c) =>
      c.body(await readFile(builtFile(`page/${name}`), 'utf8'), 200, { 'content-type': `${type}; charset=utf-8` }),
    );
  }
  return app.get('/', (c) => {
    const theme = ['light', 'dark'].find((known) => known === c.req.query('theme'));
    return c.html(
      html`<!doctype html>
        <html lang="en" data-theme="${theme}">
          <head>
            <meta charset="utf-8" />
            <meta name="viewport" content="width=device-width, initial-scale=1" />
            <title>Septet</title>
            <link rel="icon" href="icon.svg${query}" />
            <link rel="stylesheet" href="style.css${query}" />
            <script defer src="page.js${query}"></script>
          </head>
          <body data-repo="${repo}"></body>
        </html>`,
    );
  });
}
