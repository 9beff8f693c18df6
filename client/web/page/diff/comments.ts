import { clip } from '../../../wording';
import { useKept } from '../kept';
import type { Place } from './files';

export interface Comment extends Place {
  /** The line as it read, since its number may have changed by the time that Code looks. */
  code: string;
  text: string;
}

export interface Comments {
  all: Comment[];
  /** A comment with no text is removed. */
  set: (comment: Comment) => void;
  /** One that was edited while the request was on its way stays. */
  drop: (sent: Comment[]) => void;
}

/** What the person has written on the lines of a run's diff, and not sent. */
export function useComments(runId: string): Comments {
  const [all, change] = useKept<Comment[]>(`comments ${runId}`, [], ({ length }) => length > 0);
  const isOn = (a: Place, b: Place): boolean => a.path === b.path && a.line === b.line && a.old === b.old;
  return {
    all,
    set: (comment) =>
      change((now) => [...now.filter((one) => !isOn(one, comment)), ...(comment.text ? [comment] : [])]),
    drop: (sent) => change((now) => now.filter((one) => !sent.includes(one))),
  };
}

/** One message, with the comments in the order of their lines. */
export function withComments(text: string, comments: Comment[]): string {
  const numberOf = ({ line, old }: Place): number => line ?? old ?? 0;
  const parts = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || numberOf(a) - numberOf(b))
    .map(({ path, line, old, code, text: words }) => {
      const place = line ? `${path}:${line}` : `${path}, removed line ${old}`;
      return `${place}\n> ${clip(code.trim(), 200)}\n\n${words.trim()}`;
    });
  const lead = text.trim() ? text : 'Address these comments on the change.';
  return parts.length > 0 ? [lead, ...parts].join('\n\n') : text;
}
