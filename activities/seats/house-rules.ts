// A repository's rules for those who work in it. They come from the base commit, so no seat can write its own.
import { posix } from 'node:path';
import { ToolError } from '../../domain/errors';
import { block } from '../../domain/text/markdown';
import { clip, joined } from '../../domain/text/text';
import type { Repository, Workspace } from '../../lib/workspace/types';
import { section } from './brief';
import type { SeatTool } from './calls';
import type { Duty, Section } from './duty';
import type { Transcript } from './transcript';

/** Of a folder's files, the first that can be read counts. */
const NAMES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const MAX_LENGTH = 32_000;
const MIN_LENGTH = 1000;
const MAX_FOLDERS_AT_ONCE = 60;
const MAX_IMPORTS = 30;
const MAX_IMPORT_DEPTH = 4;
/** A line that is only `@path`, or a file that is only a path, as a link becomes when it is committed from Windows. */
const IMPORT = /^@(\S+)[ \t]*$|(?<![^])([\w./-]+\.md)\s*(?![^])/gm;

const titleOf = (folder: string): string => `The repository's rules${folder ? ` for ${folder}` : ''}`;

export class HouseRules {
  private constructor(
    private readonly repository: Repository,
    private readonly commit: string,
    /** The folders below the root that have rules of their own, each with a slash at its end. */
    private readonly folders: string[],
  ) {}

  static async of(repository: Repository, commit: string): Promise<HouseRules> {
    const folders = (await repository.listFiles(commit)).flatMap((path) => {
      const name = NAMES.findLast((one) => path === one || path.endsWith(`/${one}`));
      return name && path !== name ? path.slice(0, -name.length) : [];
    });
    return new HouseRules(repository, commit, [...new Set(folders)].sort());
  }

  atRoot(): Promise<Section> {
    return this.of('');
  }

  /** The rules of the folders that a text names, as paths and commands do, unless the conversation has them. */
  async forPathsIn(text: string, { messages }: Pick<Transcript, 'messages'> = { messages: [] }): Promise<Section[]> {
    const isShown = (folder: string): boolean => messages.some((said) => said.text.includes(`## ${titleOf(folder)} (`));
    const due = this.folders.filter((folder) => namesFolder(text, folder) && !isShown(folder));
    const room = Math.max(MIN_LENGTH, MAX_LENGTH / due.length);
    return Promise.all(due.slice(0, MAX_FOLDERS_AT_ONCE).map((folder) => this.of(folder, room)));
  }

  /** The same tools. A result brings the rules of the folders that its call names, once in a conversation. */
  along(tools: SeatTool[], transcript: Transcript): SeatTool[] {
    if (this.folders.length === 0) return tools;
    return tools.map((tool) => ({
      ...tool,
      run: async (args, call) => {
        const result = await tool.run(args, call);
        const named = JSON.stringify(args).replace(/\\[nt]/g, ' ');
        return { ...result, text: joined([result.text, ...(await this.forPathsIn(named, transcript))]) };
      },
    }));
  }

  /** The duty's tools. A seat whose files are kept cannot submit them until it has seen the rules of their folders. */
  before(duty: Duty, workspace: Workspace, transcript: Transcript): SeatTool[] {
    const [submit, ...others] = duty.tools(workspace) as [SeatTool, ...SeatTool[]];
    if (this.folders.length === 0 || !duty.checkout.keepsWork) return [submit, ...others];
    const run: SeatTool['run'] = async (form, call) => {
      const changes = await this.repository.changedFiles(
        await workspace.head(),
        await workspace.snapshot('For its rules'),
      );
      const unseen = await this.forPathsIn(changes.map(({ path }) => path).join('\n'), transcript);
      if (!unseen.some(Boolean)) return submit.run(form, call);
      throw new ToolError(
        joined(['Not accepted yet. Check your changes against these rules, then submit again.', ...unseen]),
      );
    };
    return [{ ...submit, run }, ...others];
  }

  private async of(folder: string, room = MAX_LENGTH): Promise<Section> {
    for (const name of NAMES) {
      const text = (await this.read(folder + name, MAX_IMPORT_DEPTH, new Set()))?.trim();
      const rest = text && text.length > room && 'That is only its start. Read the file for the rest.';
      if (text) return section(`${titleOf(folder)} (${name})`, block(clip(text, room)), rest);
    }
    return undefined;
  }

  /** Each file is read once, so that imports can neither go round nor multiply. */
  private async read(path: string, depth: number, taken: Set<string>): Promise<string | undefined> {
    if (taken.has(path) || taken.size > MAX_IMPORTS || /^(\/|\.\.\/)/.test(path)) return undefined;
    taken.add(path);
    const bytes = await this.repository.readFile(this.commit, path);
    if (!bytes) return undefined;
    const text = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
    const beside = (other: string): string => (other.startsWith('/') ? other : posix.join(posix.dirname(path), other));
    const listing = await this.repository.git(['--literal-pathspecs', 'ls-tree', this.commit, '--', path]);
    if (listing.startsWith('120000')) return this.read(beside(text), depth, taken);
    if (depth === 0) return text;
    const imported = new Map<string, string | undefined>();
    for (const [line, named, whole] of text.matchAll(IMPORT)) {
      if (!imported.has(line)) imported.set(line, await this.read(beside(named ?? whole ?? ''), depth - 1, taken));
    }
    return text.replace(IMPORT, (line) => imported.get(line) ?? line);
  }
}

function namesFolder(text: string, folder: string): boolean {
  const name = folder.slice(0, -1).replace(/[^\w\s]/g, '\\$&');
  return new RegExp(`(?<![\\w.-])${name}(?![\\w.-])`).test(text);
}
