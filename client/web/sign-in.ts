// The one page that is shown without a token. It loads nothing, since every other file needs one.
import { createHash } from 'node:crypto';
import { html, raw } from 'hono/html';

const STYLE = `
  html { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
  form { display: grid; gap: 10px; max-width: 340px; margin: 20vh auto 0 }
  h1, p { margin: 0 }
  input, button { font: inherit; padding: 8px 10px }
  [role=alert] { color: light-dark(#b3261e, #ffb4ab) }`;

/** For the content policy. */
export const SIGN_IN_STYLE = `'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`;

export function signInPage(problem?: string): ReturnType<typeof html> {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Sign in to Septet</title>
        ${raw(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <main>
          <form method="post">
            <h1>Septet</h1>
            <label for="token">The token that an admin gave you</label>
            <input id="token" name="token" type="password" autocomplete="current-password" required autofocus />
            ${problem && html`<p role="alert">${problem}</p>`}
            <button>Sign in</button>
          </form>
        </main>
      </body>
    </html>`;
}
