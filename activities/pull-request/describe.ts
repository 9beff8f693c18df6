import { homedir } from 'node:os';
import { closingNothing, mentioningNobody } from '../../domain/forge/harmless';
import type { PullRequest } from '../../domain/forge/types';
import { regionsOf, titleOf } from '../../domain/pull-request/body';
import { withoutPrivate } from '../../domain/pull-request/privacy';
import { blankBody, TEMPLATE_PATH, updatedBody } from '../../domain/pull-request/template';
import type { RunView } from '../../domain/run/run-view';
import { git } from '../../infra/git';
import type { Link, Services } from './link';

/** What Septet posts about a pull request's runs. */
export class Description {
  readonly hide: (text: string) => string;

  /** `others` made none of the change, but were told things that are private too. */
  constructor(
    { home }: Services,
    private readonly link: Link,
    private readonly runs: RunView[],
    others: RunView[] = [],
  ) {
    this.hide = withoutPrivate({
      septetHome: home.dir,
      home: homedir(),
      token: link.token,
      runs: [...runs, ...others],
    });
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
