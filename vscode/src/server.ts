import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export interface ServerOptions {
  program: string;
  config?: string;
  folder?: string;
  log: (line: string) => void;
}

/** `septet web` as a child process, started when it is first needed and again after it has ended. */
export class Server {
  private running?: { child: ChildProcessWithoutNullStreams; url: Promise<URL> };

  constructor(private readonly options: () => ServerOptions) {}

  get isUp(): boolean {
    return this.running !== undefined;
  }

  /** The page's address, with its token. */
  url(): Promise<URL> {
    return (this.running ??= this.start()).url;
  }

  /** Reads a route, or posts `body` to it. */
  async request<T>(path: string, body?: object): Promise<T> {
    const url = await this.url();
    const response = await fetch(new URL(`api/${path}`, url), {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${url.searchParams.get('token')}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const answer: unknown = await response.json();
    if (!response.ok) throw new Error((answer as { error: string }).error);
    return answer as T;
  }

  dispose(): void {
    this.running?.child.kill();
    this.running = undefined;
  }

  private start(): NonNullable<Server['running']> {
    const { program, config, folder, log } = this.options();
    const child = spawn(program, ['web', '--json', ...(config ? ['--config', config] : [])], { cwd: folder });
    let lastWords = 'It gave no reason.';
    createInterface(child.stderr).on('line', (line) => log((lastWords = line)));

    const ended = once(child, 'close').then(
      () => `septet web has ended. ${lastWords}`,
      (error: Error) => `Septet cannot be started (${error.message}). Install it, or set septet.path.`,
    );
    const failure = ended.then((reason) => {
      if (this.running?.child === child) this.running = undefined;
      throw new Error(reason);
    });
    const printed = once(createInterface(child.stdout), 'line').then(([line]) => new URL(JSON.parse(line).url));
    return { child, url: Promise.race([printed, failure]) };
  }
}
