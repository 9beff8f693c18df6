import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { RunView } from '../../../../domain/run/run-view';
import { runPath, useAction, useRemote } from '../api';
import { Markdown } from '../markdown';
import { Card, Notice, Pending } from '../parts';

export function Report({ run }: { run: RunView }): JSX.Element {
  const version = [run.status, run.phase, run.commit].join();
  const remote = useRemote<{ markdown: string }>(runPath(run.runId, 'report'), { version });
  const [copied, setCopied] = useState<string>();
  const { error, act } = useAction();
  if (!remote.value) return <Pending remote={remote} />;

  const report = remote.value.markdown;
  const copy = (): void => act(() => navigator.clipboard.writeText(report).then(() => setCopied(report)));
  return (
    <Card title="Report" aside={<button onClick={copy}>{copied === report ? 'Copied' : 'Copy as Markdown'}</button>}>
      {error && <Notice tone="bad">{error}</Notice>}
      <Markdown text={report} />
    </Card>
  );
}
