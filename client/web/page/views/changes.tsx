import parseDiff from 'parse-diff';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { hasEnded, type RunView } from '../../../../domain/run/run-view';
import { count, shortCommit, UNPRINTABLE } from '../../../wording';
import { runPath, useRemote } from '../api';
import { Badge, Empty, Pending } from '../parts';

/** A file starts folded if it has more changed lines than this, or comes after so many files. */
const UNFOLDED_LINES = 600;
const UNFOLDED_FILES = 40;
const REFRESH_MS = 1500;

export function Changes({ run }: { run: RunView }): JSX.Element {
  const writing = run.phase === 'code' && !hasEnded(run.status);
  const remote = useRemote<{ diff: string }>(runPath(run.runId, 'diff'), {
    every: writing ? REFRESH_MS : undefined,
    version: `${run.commit} ${run.status}`,
  });
  const end = writing
    ? "Code's files"
    : run.status === 'cancelled'
      ? run.branch
      : run.commit && shortCommit(run.commit);
  const files = useMemo(() => parseDiff(remote.value?.diff), [remote.value]);
  if (!remote.value) return <Pending remote={remote} />;
  if (!files.length) return <Empty>No changes yet. They appear as Code makes them.</Empty>;

  const sum = (side: 'additions' | 'deletions'): number => files.reduce((total, file) => total + file[side], 0);
  return (
    <>
      <p class="facts">
        <span>{count(files.length, 'file')}</span>
        <Tally additions={sum('additions')} deletions={sum('deletions')} />
        {run.base && end && <code>{`${shortCommit(run.base)}..${end}`}</code>}
      </p>
      {files.map((file, index) => (
        <File key={`${file.from} ${file.to}`} file={file} early={index < UNFOLDED_FILES} />
      ))}
    </>
  );
}

function File({ file, early }: { file: parseDiff.File; early: boolean }): JSX.Element {
  const [open, setOpen] = useState(early && file.additions + file.deletions <= UNFOLDED_LINES);
  const renamed = !file.new && !file.deleted && file.from !== file.to;
  const lines = useMemo(() => open && file.chunks.map(drawChunk), [file, open]);
  return (
    <details class="card file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="line">
        <code class="grow">{renamed ? `${file.from} → ${file.to}` : file.deleted ? file.from : file.to}</code>
        {file.new && <Badge>new</Badge>}
        {file.deleted && <Badge>deleted</Badge>}
        {file.oldMode !== file.newMode && !file.new && !file.deleted && <Badge>mode {file.newMode}</Badge>}
        <Tally {...file} />
      </summary>
      {file.chunks.length ? <table class="diff">{lines}</table> : <Empty>No lines of text changed.</Empty>}
    </details>
  );
}

function drawChunk(chunk: parseDiff.Chunk): JSX.Element {
  return (
    <tbody>
      <tr class="hunk">
        <td />
        <td />
        <td>{chunk.content}</td>
      </tr>
      {chunk.changes.map((change) => {
        const remark = change.content.startsWith('\\');
        return (
          <tr class={remark ? 'hunk' : change.type}>
            <td>{!remark && (change.type === 'normal' ? change.ln1 : change.type === 'del' && change.ln)}</td>
            <td>{!remark && (change.type === 'normal' ? change.ln2 : change.type === 'add' && change.ln)}</td>
            <td>{change.content.replace(/\r$/, '').replace(UNPRINTABLE, '\ufffd')}</td>
          </tr>
        );
      })}
    </tbody>
  );
}

function Tally({ additions, deletions }: { additions: number; deletions: number }): JSX.Element {
  return (
    <code class="tally">
      <span class="good">+{additions}</span> <span class="bad">−{deletions}</span>
    </code>
  );
}
