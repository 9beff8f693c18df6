import { homedir } from 'node:os';
import { closingNothing, mentioningNobody } from '../../domain/forge/harmless';
import type { PullRequest } from '../../domain/forge/types';
import { regionsOf, sinceMerged, titleOf } from '../../domain/pull-request/body';
import { withoutPrivate } from '../../domain/pull-request/privacy';
import { blankBody, TEMPLATE_PATH, updatedBody } from '../../domain/pull-request/template';
import type { RunView } from '../../domain/run/run-view';
import { git } from '../../infra/git';
import type { Store } from '../../infra/store/store';
import type { Link, Services } from './link';

/** The run and those that it continues, oldest first. A review has made none of the change. */
export async function lineOf(store: Store, runId: string): Promise<RunView[]> {
  const { lineage } = await store.record(runId);
  const line: RunView[] = [];
  for (const id of [...(lineage?.earlier ?? []).map((earlier) => earlier.runId), runId]) {
    if (await store.runs.get(id)) line.push(await store.view(id));
  }
  return line.filter(({ kind }) => kind !== 'review');
}

/** What Septet posts about a run. */
export class Description {
  private constructor(
    private readonly link: Link,
    /** The run and those before it, back to the last that another pull request has brought into the base. */
    readonly runs: RunView[],
    /** What the first of them began with. After a squash, the base branch lacks the merged pull request's commits. */
    readonly start: string | undefined,
    readonly hide: (text: string) => string,
  ) {}

  static async of({ store, home }: Services, link: Link, runId: string): Promise<Description> {
    const line = await lineOf(store, runId);
    const pulls = await Promise.all(line.map((run) => store.pullRequests.of(run.runId)));
    const merged = pulls.slice(0, -1).findLastIndex((pull) => pull?.state === 'merged');
    // The runs that followed the pull request made none of the change, but they were told things too.
    const told = [...line];
    for (const id of new Set(pulls.flatMap((pull) => pull?.id ?? []))) {
      const others = (await store.pullRequests.runs(id)).filter((other) => line.every((run) => run.runId !== other));
      for (const other of others) told.push(await store.view(other));
    }
    const hide = withoutPrivate({ septetHome: home.dir, home: homedir(), token: link.token, runs: told });
    const runs = line.slice(merged + 1).map((run) => sinceMerged(run, line[merged]));
    return new Description(link, runs, line[merged]?.commit ?? runs[0]?.base, hide);
  }

  get title(): string {
    return closingNothing(mentioningNobody(this.hide(titleOf(this.runs))));
  }

  /** The template is that of the base branch, which no seat has written. */
  async firstBody(base: string): Promise<string> {
    const options = { cwd: this.link.dir };
    const folders = ['.', '.github/', '.gitea/', '.forgejo/', 'docs/'];
    const entries = await git(['ls-tree', '-z', '--full-tree', base, '--', ...folders], options);
    const blob = [...entries.matchAll(/100\d+ blob (\w+)\t([^\0]+)\0/g)].find(([, , path]) =>
      TEMPLATE_PATH.test(path!),
    );
    return this.body(blankBody(blob && (await git(['cat-file', 'blob', blob[1]!], options))));
  }

  async update({ number, body }: PullRequest): Promise<void> {
    const updated = this.body(body);
    if (updated !== body) await this.link.forge.setBody(number, updated);
  }

  private body(before: string): string {
    return updatedBody(before, (room) => regionsOf(this.runs, { room, hide: this.hide }));
  }
}
