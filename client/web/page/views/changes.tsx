import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Finding } from '../../../../domain/review/types';
import { hasEnded, type RunView } from '../../../../domain/run/run-view';
import { count, shortCommit } from '../../../wording';
import { type Changes as Diff, isBeingWritten } from '../diff/changes';
import type { Comments } from '../diff/comments';
import { FileDiff, Tally } from '../diff/file';
import { type ChangedFile, pagesOf, type Place, placeNamed, totalOf } from '../diff/files';
import { useKept } from '../kept';
import { useKeys } from '../keys';
import { Empty, Notice, Pending, Search } from '../parts';
import { useRights } from '../rights';
import { placeLink } from '../route';
import { shownFindings } from './finding';

interface Props {
  run: RunView;
  chosen?: Place;
  comments: Comments;
}

export function Changes({ diff, ...props }: Props & { diff: Diff }): JSX.Element {
  if (!diff.files) return <Pending remote={diff} />;
  if (diff.files.length > 0) return <Files {...props} files={diff.files} />;
  return (
    <Empty>
      {hasEnded(props.run.status) ? 'Nothing was changed.' : 'No changes yet. They appear as Code makes them.'}
    </Empty>
  );
}

function Files({ run, files, chosen, comments }: Props & { files: ChangedFile[] }): JSX.Element {
  const { runId } = run;
  const { steers } = useRights();
  const isChosen = ({ path }: ChangedFile): boolean => path === chosen?.path;
  const [kept, keep] = useKept(`filter ${runId}`, { text: '', at: chosen?.path });
  const passes = (path: string, text: string): boolean => path.toLowerCase().includes(text.trim().toLowerCase());
  // A link from elsewhere leads to its file, whatever was last looked for.
  const filter = !chosen || chosen.path === kept.at || passes(chosen.path, kept.text) ? kept.text : '';
  useLayoutEffect(() => keep(() => ({ text: filter, at: chosen?.path })), [chosen?.path]);
  const listed = useMemo(() => files.filter(({ path }) => passes(path, filter)), [files, filter]);
  const pages = useMemo(() => pagesOf(listed), [listed]);
  const at = Math.max(
    0,
    pages.findIndex((page) => page.some(isChosen)),
  );
  const findings = shownFindings(run).filter(({ status }) => status !== 'refuted');
  const findingsIn = (path: string): Finding[] => findings.filter(({ place }) => placeNamed(place).path === path);

  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    const link = list.current?.querySelector<HTMLElement>('[aria-current]');
    if (link) list.current?.scrollTo(0, link.offsetTop - list.current.clientHeight / 2);
  }, [at]);

  function move(by: number): void {
    const next = listed[Math.max(listed.findLastIndex(isChosen), 0) + by];
    if (next) location.hash = placeLink(runId, next);
  }
  useKeys({
    ']': () => move(1),
    '[': () => move(-1),
    c: () => document.querySelector<HTMLElement>('textarea.chosen')?.focus(),
  });

  const pageLink = (page: ChangedFile[] | undefined, label: string): JSX.Element | undefined =>
    page?.[0] && (
      <a class="button" href={placeLink(runId, page[0])}>
        {label}
      </a>
    );
  const end = isBeingWritten(run)
    ? "Code's files"
    : run.status === 'cancelled'
      ? run.branch
      : run.commit && shortCommit(run.commit);
  return (
    <div class="split">
      <div class="side">
        <p class="facts">
          <span>{count(files.length, 'file')}</span>
          <Tally {...totalOf(files)} />
          {run.base && end && <code>{`${shortCommit(run.base)}..${end}`}</code>}
        </p>
        <Search label="Filter the files" value={filter} onChange={(text) => keep(() => ({ text, at: chosen?.path }))} />
        <nav ref={list} class="file-list" aria-label="Files">
          {listed.map((file) => (
            <FileLink
              {...{ runId, file }}
              isChosen={isChosen(file)}
              remarks={findingsIn(file.path).length + comments.all.filter(({ path }) => path === file.path).length}
            />
          ))}
        </nav>
        {steers && <p class="facts">Click a line's number to comment on it.</p>}
      </div>
      <div class="stack">
        {chosen && !files.some(isChosen) && <Notice tone="plain">{chosen.path} is not part of this change.</Notice>}
        {listed.length === 0 && <Empty>No file's path holds that.</Empty>}
        {pages[at]?.map((file) => (
          <FileDiff
            key={`${file.path} ${file.labels[0]}`}
            {...{ runId, file, comments }}
            findings={findingsIn(file.path)}
            chosen={isChosen(file) ? chosen : undefined}
          />
        ))}
        {pages.length > 1 && (
          <div class="buttons">
            <span class="muted">
              Page {at + 1} of {pages.length}
            </span>
            {pageLink(pages[at - 1], 'Earlier files')}
            {pageLink(pages[at + 1], 'Next files')}
          </div>
        )}
      </div>
    </div>
  );
}

function FileLink(props: { runId: string; file: ChangedFile; isChosen: boolean; remarks: number }): JSX.Element {
  const { runId, file, isChosen, remarks } = props;
  const cut = file.path.lastIndexOf('/') + 1;
  return useMemo(
    () => (
      <a href={placeLink(runId, file)} title={file.path} aria-current={isChosen ? 'true' : undefined}>
        <span class="clip">
          {file.path.slice(cut)} <span class="muted">{file.path.slice(0, cut)}</span>
        </span>
        {remarks > 0 && (
          <span class="count warn" title="Findings and comments">
            {remarks}
          </span>
        )}
        {file.rows.length > 0 ? (
          <Tally {...file} />
        ) : (
          <small class="muted">{file.labels.at(-1)?.split(' from ')[0]}</small>
        )}
      </a>
    ),
    [file, isChosen, remarks],
  );
}
