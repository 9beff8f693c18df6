import { execFileSync } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '../../domain/config';
import { closeSandbox, openSandbox } from '../../lib/sandbox/sandbox';
import type { Sandbox, SandboxSpec } from '../../lib/sandbox/types';
import { callTool } from '../../lib/tools/calls';
import { createToolbox, type ToolboxOptions } from '../../lib/tools/toolbox';
import type { Toolbox, ToolResult } from '../../lib/tools/types';
import type { Workspace } from '../../lib/workspace/types';

/** Temporary folders and sandboxes, and one call that removes them all. */
export class Sandboxes {
  private readonly roots: string[] = [];
  private readonly stateDirs = new Set<string>();

  folder(): string {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'septet-jobs-')));
    this.roots.push(root);
    return root;
  }

  spec(overrides: Partial<SandboxSpec> = {}): SandboxSpec {
    const root = this.folder();
    const dir = join(root, "작업 it's here");
    mkdirSync(dir);
    const reach = { readable: [], writable: [], hidden: [], secrets: [] };
    return {
      dir,
      stateDir: join(root, 'state'),
      mode: 'auto',
      network: 'none',
      env: {},
      ...reach,
      epoch: 1,
      ...overrides,
    };
  }

  open(spec: SandboxSpec): Promise<Sandbox> {
    this.stateDirs.add(spec.stateDir);
    return openSandbox(spec);
  }

  /** The tools of one attempt on `spec`, called as the loop calls them. */
  tools(spec: SandboxSpec, options: Partial<ToolboxOptions> = {}): Tools {
    let sandbox: Promise<Sandbox> | undefined;
    const workspace = {
      dir: spec.dir,
      stateDir: join(spec.dir, '../own'),
      claim: (_paths: string[]) => {},
      sandbox: () => (sandbox ??= this.open(spec)),
    };
    const toolbox = createToolbox({
      workspace: { objection: async () => undefined, reveal: async () => undefined, ...workspace } as Workspace,
      config: Config.parse({ sandbox: { mode: spec.mode } }),
      env: {},
      access: 'write',
      install: false,
      fence: async () => {},
      ...options,
    });
    const call: Tools['call'] = (name, args, id = randomUUID()) =>
      callTool(toolbox.tools, name, args, { id, signal: new AbortController().signal });
    return { ...toolbox, call };
  }

  async clear(): Promise<void> {
    await Promise.all([...this.stateDirs].map((stateDir) => closeSandbox(stateDir)));
    this.stateDirs.clear();
    for (const root of this.roots.splice(0)) rmSync(root, { recursive: true, force: true });
  }
}

export interface Tools extends Toolbox {
  call(name: string, args: object, id?: string): Promise<ToolResult>;
}

/** A `sleep` that no other process on the machine looks like, and that ends by itself if a test fails. */
export function sleeper(): { command: string; count(): number } {
  const command = `sleep 300.${randomInt(1e9, 1e10)}`;
  const count = (): number =>
    execFileSync('ps', ['axww', '-o', 'command='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.trim() === command).length;
  return { command, count };
}

export function supervisorPid(stateDir: string): number {
  return Number(readFileSync(join(stateDir, 'pid'), 'utf8'));
}
