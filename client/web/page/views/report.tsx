import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { RunView } from '../../../../domain/run/run-view';
import { reportOf } from '../../../report/report';
import { useAction } from '../api';
import { Markdown } from '../markdown';
import { Card, Notice } from '../parts';

/** Made from the view as `septet report` makes it, so it is never older than the rest of the page. */
export function Report({ run }: { run: RunView }): JSX.Element {
  const report = reportOf(run);
  const [copied, setCopied] = useState(false);
  const { error, act } = useAction();
  const copy = (): void =>
    act(async () => {
      await navigator.clipboard.writeText(report);
      setCopied(true);
      setTimeout(() => setCopied(false), 2000);
    });
  return (
    <Card title="Report" aside={<button onClick={copy}>{copied ? 'Copied' : 'Copy as Markdown'}</button>}>
      {error && <Notice tone="bad">{error}</Notice>}
      <Markdown text={report} />
    </Card>
  );
}
