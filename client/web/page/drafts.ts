import { useState } from 'preact/hooks';

const drafts = new Map<string, string>();

addEventListener('beforeunload', (event) => {
  if ([...drafts.values()].some((text) => text.trim())) event.preventDefault();
});

export interface Draft {
  text: string;
  set: (text: string) => void;
  /** Clears `text`. What was typed while the request was on its way stays. */
  sent: (text: string) => void;
}

/** Text that the person has typed and not sent. It outlives its field, so looking at another run loses nothing. */
export function useDraft(key: string): Draft {
  const [, redraw] = useState({});
  function set(text: string): void {
    drafts.set(key, text);
    redraw({});
  }
  function sent(text: string): void {
    const now = drafts.get(key) ?? '';
    if (now.startsWith(text)) set(now.slice(text.length));
  }
  return { text: drafts.get(key) ?? '', set, sent };
}
