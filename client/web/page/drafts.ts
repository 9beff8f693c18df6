import { useState } from 'preact/hooks';

interface Pasted {
  file: File;
  url: string;
}

const drafts = new Map<string, string>();
const pasted = new Map<string, Pasted[]>();

addEventListener('beforeunload', (event) => {
  if ([...drafts.values()].some((text) => text.trim()) || [...pasted.values()].flat().length > 0)
    event.preventDefault();
});

export interface Draft {
  text: string;
  set: (text: string) => void;
  /** Clears `text`. What was typed while the request was on its way stays. */
  sent: (text: string) => void;
  images: Pasted[];
  attach: (files: File[]) => void;
  detach: (images: Pasted[]) => void;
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
  const imagesNow = (): Pasted[] => pasted.get(key) ?? [];
  function attach(files: File[]): void {
    pasted.set(key, [...imagesNow(), ...files.map((file) => ({ file, url: URL.createObjectURL(file) }))]);
    redraw({});
  }
  function detach(images: Pasted[]): void {
    pasted.set(
      key,
      imagesNow().filter((image) => !images.includes(image)),
    );
    for (const { url } of images) URL.revokeObjectURL(url);
    redraw({});
  }
  return { text: drafts.get(key) ?? '', set, sent, images: imagesNow(), attach, detach };
}
