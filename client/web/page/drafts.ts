import { useKept } from './kept';

interface Pasted {
  file: File;
  url: string;
}

export interface Written {
  text: string;
  images: Pasted[];
}

export interface Draft extends Written {
  isEmpty: boolean;
  set: (text: string) => void;
  attach: (files: File[]) => void;
  /** Takes out what was sent or removed. What was added while a request was on its way stays. */
  drop: (written: Partial<Written>) => void;
}

const hasContent = ({ text, images }: Written): boolean => Boolean(text.trim()) || images.length > 0;

/** Text and images that the person has put in a field, and not sent. */
export function useDraft(key: string): Draft {
  const [written, change] = useKept<Written>(key, { text: '', images: [] }, hasContent);
  return {
    ...written,
    isEmpty: !hasContent(written),
    set: (text) => change((now) => ({ ...now, text })),
    attach(files) {
      const added = files.map((file) => ({ file, url: URL.createObjectURL(file) }));
      change((now) => ({ ...now, images: [...now.images, ...added] }));
    },
    drop({ text = '', images = [] }) {
      for (const { url } of images) URL.revokeObjectURL(url);
      change((now) => ({
        text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
        images: now.images.filter((image) => !images.includes(image)),
      }));
    },
  };
}
