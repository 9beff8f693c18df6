import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Server } from './server';

/** The browser workspace, framed in an editor tab. */
export class Panel {
  private panel?: vscode.WebviewPanel;
  private serverUrl?: string;

  constructor(private readonly server: Server) {}

  async show(runId?: string): Promise<void> {
    const url = new URL(await this.server.url());
    const { kind } = vscode.window.activeColorTheme;
    const light = kind === vscode.ColorThemeKind.Light || kind === vscode.ColorThemeKind.HighContrastLight;
    const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(url.origin));
    const page = `${forwarded.toString(true).replace(/\/?$/, '/')}${url.search}&theme=${light ? 'light' : 'dark'}`;
    const hash = runId ? `#/runs/${runId}/overview` : '';

    this.panel ??= this.create();
    this.panel.reveal();
    if (this.serverUrl !== url.href) {
      this.serverUrl = url.href;
      this.panel.webview.html = frame(new URL(page + hash));
    } else if (hash) {
      // Loading the page again would lose what the person is writing in it.
      await this.panel.webview.postMessage(hash);
    }
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const options = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel('septet', 'Septet', vscode.ViewColumn.Active, options);
    panel.onDidDispose(() => (this.panel = this.serverUrl = undefined));
    panel.webview.onDidReceiveMessage(async (link: string) => {
      if (/^https?:\/\//.test(link)) await vscode.env.openExternal(vscode.Uri.parse(link));
    });
    return panel;
  }
}

/** Passes the run to show down to the page, and the links that the person clicks up to the editor. */
function frame(page: URL): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; frame-src ${page.origin}; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0 }</style>
    <iframe title="Septet workspace" src="${page.href}" allow="clipboard-write"></iframe>
    <script nonce="${nonce}">
      const editor = acquireVsCodeApi();
      const page = document.querySelector('iframe').contentWindow;
      addEventListener('message', ({ source, data }) => {
        if (source === page) editor.postMessage(data);
        else page.postMessage(data, '${page.origin}');
      });
    </script>`;
}
