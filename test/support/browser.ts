import { type Browser, chromium, type Page } from 'playwright-core';
import { which } from './needs';

export const BROWSER = 'chromium-headless-shell';

/** A guard against hangs on a loaded machine, not a speed goal. */
const PATIENCE_MS = 90_000;

export function launchBrowser(): Promise<Browser> {
  // No name resolves but loopback's, so neither Chromium nor a page can reach anything else.
  const loopbackOnly = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost';
  return chromium.launch({
    executablePath: which(BROWSER),
    args: ['--disable-gpu', '--disable-quic', loopbackOnly],
  });
}

export interface OpenPage {
  page: Page;
  /** Uncaught errors, breaches of the content policy, and requests to other origins. */
  trouble: string[];
}

export async function openPage(browser: Browser, url: string): Promise<OpenPage> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, reducedMotion: 'reduce' });
  const trouble: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && trouble.push(message.text()),
  );
  page.on('request', (request) => new URL(request.url()).origin === new URL(url).origin || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}
