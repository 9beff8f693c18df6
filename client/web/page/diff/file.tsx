import { type ComponentChild, Fragment, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Finding } from '../../../../domain/review/types';
import { count } from '../../../wording';
import { useKept } from '../kept';
import { Badge, Empty } from '../parts';
import { useRights } from '../rights';
import { placeLink } from '../route';
import { targetIf } from '../scrolling';
import { FindingLine } from '../views/finding';
import { coloured } from './colours';
import type { Comment, Comments } from './comments';
import { type ChangedFile, isAt, type Place, placeNamed, placeOfRow, type Row } from './files';

interface Props {
  runId: string;
  file: ChangedFile;
  /** Those in this file, as is `chosen`. */
  findings: Finding[];
  chosen?: Place;
  comments: Comments;
}

/** A long file is drawn in slices of so many rows: the first, those with something on a line, and those asked for. */
const SLICE = 400;
const SIGNS = { add: '+', del: '−', same: ' ', remark: '' };

export function FileDiff(props: Props): JSX.Element {
  const { runId, file, findings, chosen, comments } = props;
  const [opened, open] = useKept(`slices ${runId} ${file.path}`, [0]);
  const indexOf = (place: Place): number => file.rows.findIndex((row) => isAt(row, place));
  const own = comments.all.filter(({ path }) => path === file.path);
  const marked = [...findings.map(({ place }) => placeNamed(place)), ...own, ...(chosen ? [chosen] : [])];
  const slices = [...new Set([...opened, ...marked.map((place) => Math.floor(indexOf(place) / SLICE))])]
    .filter((slice) => slice >= 0)
    .sort((a, b) => a - b);
  const missed = chosen && indexOf(chosen) < 0;

  return (
    <section class="card file" aria-label={file.path} {...targetIf(Boolean(missed))}>
      <header class="line">
        <h2 class="grow">
          <code>{file.path}</code>
        </h2>
        {file.labels.map((label) => (
          <Badge>{label}</Badge>
        ))}
        {file.rows.length > 0 && <Tally {...file} />}
      </header>
      {missed && (chosen.line || chosen.old) && (
        <p class="on-line muted">Line {chosen.line ?? chosen.old} is not among those that the change shows.</p>
      )}
      {findings
        .filter(({ place }) => indexOf(placeNamed(place)) < 0)
        .map((finding) => (
          <div class="on-line">
            <FindingLine runId={runId} finding={finding} inFull />
          </div>
        ))}
      {own
        .filter((comment) => indexOf(comment) < 0)
        .map((comment) => (
          <div class="on-line">
            <CommentField comment={comment} comments={comments} />
          </div>
        ))}
      {file.rows.length === 0 && (
        <Empty>{file.labels.includes('binary') ? 'It is not text.' : 'No line changed.'}</Empty>
      )}
      <table class="diff">
        <colgroup>
          <col span={2} />
        </colgroup>
        {slices.map((slice, index) => {
          const hidden = Math.min((slices[index + 1] ?? Infinity) * SLICE, file.rows.length) - (slice + 1) * SLICE;
          return (
            <tbody key={slice}>
              <Slice {...props} from={slice * SLICE} />
              {hidden > 0 && (
                <Wide>
                  <button onClick={() => open((now) => [...now, slice, slice + 1])}>
                    Show {hidden > SLICE && `${SLICE} of `}
                    {count(hidden, 'more line')}
                  </button>
                </Wide>
              )}
            </tbody>
          );
        })}
      </table>
    </section>
  );
}

function Slice({ runId, file, findings, chosen, comments, from }: Props & { from: number }): JSX.Element {
  // Drawn once, so that typing a comment does not draw every line again.
  const lines = useMemo(() => {
    const drawn = coloured(file.path, file.rows.slice(from, from + SLICE));
    return [...drawn].map(([row, text]) => ({ row, cells: <Cells {...{ runId, file, row, text }} /> }));
  }, [file, from]);
  const { steers } = useRights();
  const places = findings.map((finding) => ({ finding, place: placeNamed(finding.place) }));
  const own = comments.all.filter(({ path }) => path === file.path);

  return (
    <>
      {lines.map(({ row, cells }) => {
        const isChosen = Boolean(chosen && isAt(row, chosen));
        const blank = isChosen && steers ? { ...placeOfRow(file.path, row), code: row.text, text: '' } : undefined;
        const comment = own.find((one) => isAt(row, one)) ?? blank;
        return (
          <Fragment key={row.line ?? (row.old && -row.old)}>
            <tr class={row.kind} {...targetIf(isChosen)}>
              {cells}
            </tr>
            {places
              .filter(({ place }) => isAt(row, place))
              .map(({ finding }) => (
                <Wide>
                  <FindingLine runId={runId} finding={finding} inFull />
                </Wide>
              ))}
            {comment && (
              <Wide>
                <CommentField comment={comment} comments={comments} isChosen={isChosen} />
              </Wide>
            )}
          </Fragment>
        );
      })}
    </>
  );
}

function CommentField(props: { comment: Comment; comments: Comments; isChosen?: boolean }): JSX.Element {
  const { comment, comments, isChosen } = props;
  const label = `Comment on ${comment.line ? `line ${comment.line}` : `removed line ${comment.old}`}`;
  return (
    <textarea
      rows={1}
      class={isChosen ? 'chosen' : undefined}
      aria-label={label}
      placeholder={label}
      value={comment.text}
      onInput={(event) => comments.set({ ...comment, text: event.currentTarget.value })}
    />
  );
}

function Cells(props: { runId: string; file: ChangedFile; row: Row; text: ComponentChild }): JSX.Element {
  const { runId, file, row, text } = props;
  const href = placeLink(runId, placeOfRow(file.path, row));
  return (
    <>
      <td>{row.line ? row.old : row.old && <a href={href}>{row.old}</a>}</td>
      <td>{row.line && <a href={href}>{row.line}</a>}</td>
      <td>
        <span class="sign">{SIGNS[row.kind]}</span>
        {text}
        {row.crlf && file.mixedEndings && <span class="sign ending">CRLF</span>}
      </td>
    </>
  );
}

function Wide({ children }: { children: ComponentChild }): JSX.Element {
  return (
    <tr>
      <td class="on-line" colSpan={3}>
        {children}
      </td>
    </tr>
  );
}

export function Tally({ additions, deletions }: { additions: number; deletions: number }): JSX.Element {
  return (
    <code class="tally">
      <span class="good">+{additions}</span> <span class="bad">−{deletions}</span>
    </code>
  );
}
