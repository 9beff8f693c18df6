import type { ComponentChild, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { LogEntry } from '../../../types';
import { clip, count, oneLine, printable } from '../../../wording';
import { Badge, type Tone } from '../parts';

const MATCHES_SHOWN = 10;
const ENDINGS: Record<string, Tone> = { 'exit 0': 'good', running: 'busy', stopped: 'plain' };

/** `sought` is in lower case. */
export function Entry({
  entry,
  sought,
  opensFailures,
}: {
  entry: LogEntry;
  sought: string;
  opensFailures: boolean;
}): JSX.Element {
  const shown = { text: entry.text, sought };
  switch (entry.kind) {
    case 'prompt':
      return <Fold {...shown} label="Prompt" />;
    case 'result':
      return <Fold {...shown} label={entry.failed ? 'Failed' : 'Result'} look={entry.failed ? 'bad' : 'muted'} />;
    case 'job': {
      const { command, ending = 'running' } = entry;
      const tone = ENDINGS[ending] ?? 'bad';
      const badge = <Badge tone={tone}>{ending}</Badge>;
      return <Fold {...shown} label="$" command={command} badge={badge} opened={opensFailures && tone === 'bad'} />;
    }
    case 'reply':
      return (
        <>
          {entry.text && <p class="verbatim">{marked(printable(entry.text), sought)}</p>}
          {entry.calls.map((call) => (
            <Fold label={call.name} look="busy" text={call.arguments} sought={sought} />
          ))}
        </>
      );
  }
}

interface FoldProps {
  label: string;
  text: string;
  sought: string;
  look?: string;
  command?: string;
  badge?: JSX.Element;
  opened?: boolean;
}

function Fold({ label, look = 'muted', text, command, sought, badge, opened = false }: FoldProps): JSX.Element {
  const [open, setOpen] = useState(opened);
  const lines = useMemo(() => printable(text).trimEnd().split('\n'), [text]);
  const matches = sought && !open ? lines.filter((line) => line.toLowerCase().includes(sought)) : [];
  const around = (line: string): string => clip(line.slice(Math.max(0, line.toLowerCase().indexOf(sought) - 100)), 300);
  return (
    <>
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="line">
          <code class={look}>{label}</code>
          <code class={command ? 'grow clip' : 'grow clip muted'}>{oneLine(clip(command ?? text, 200))}</code>
          {lines.length > 1 && <small class="muted">{count(lines.length, 'line')}</small>}
          {badge}
        </summary>
        {open && (
          <pre tabIndex={0} ref={opened ? toItsEnd : undefined}>
            {marked((command ? [`$ ${printable(command)}`, ...lines] : lines).join('\n'), sought)}
          </pre>
        )}
      </details>
      {matches.length > 0 && (
        <pre>
          {marked(matches.slice(0, MATCHES_SHOWN).map(around).join('\n'), sought)}
          {matches.length > MATCHES_SHOWN && `\nand ${count(matches.length - MATCHES_SHOWN, 'more line')}`}
        </pre>
      )}
    </>
  );
}

/** Runners sum up their failures last. */
function toItsEnd(output: HTMLElement | null): void {
  requestAnimationFrame(() => output?.scrollTo(0, output.scrollHeight));
}

function marked(text: string, sought: string): ComponentChild {
  if (!sought) return text;
  const pieces = text.split(new RegExp(`(${sought.replace(/[^\w\s]/g, '\\$&')})`, 'i'));
  return pieces.map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece));
}
