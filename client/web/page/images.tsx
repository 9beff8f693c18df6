import type { JSX } from 'preact';
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, tagsIn } from '../../../domain/models/images';
import { addressOf, runPath } from './api';
import type { Draft } from './drafts';

/** No model looks at more. */
const SHRUNK_SIDE = 2560;

/** The handlers for a text field that takes pasted and dropped images. */
export function takingImages(draft: Draft): { onPaste(event: ClipboardEvent): void; onDrop(event: DragEvent): void } {
  function take(event: Event, data: DataTransfer | null): void {
    const files = [...(data?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
    // Spreadsheets and editors put a picture of copied text beside the text.
    if (files.length === 0 || (data?.types.includes('text/html') && data.getData('text/plain'))) return;
    event.preventDefault();
    void Promise.all(files.map(fitted)).then(draft.attach);
  }
  return {
    onPaste: (event) => take(event, event.clipboardData),
    onDrop: (event) => take(event, event.dataTransfer),
  };
}

/** A screenshot of a large display is often past the limits. What cannot be decoded is left for the server to refuse. */
async function fitted(file: File): Promise<File> {
  const picture = await createImageBitmap(file).catch(() => undefined);
  const side = Math.max(picture?.width ?? 0, picture?.height ?? 0);
  if (!picture || (file.size <= MAX_IMAGE_BYTES && side <= MAX_IMAGE_SIDE)) return file;
  const scaled = (length: number): number => Math.ceil(length * Math.min(1, SHRUNK_SIDE / side));
  const canvas = new OffscreenCanvas(scaled(picture.width), scaled(picture.height));
  const pen = canvas.getContext('2d')!;
  // JPEG has no transparency, and would make it black.
  pen.fillStyle = 'white';
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return new File(
    [await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 })],
    file.name.replace(/\.\w+$/, '.jpg'),
  );
}

/** What has been pasted and not sent. */
export function DraftImages({ draft }: { draft: Draft }): JSX.Element | null {
  if (draft.images.length === 0) return null;
  return (
    <div class="images" role="group" aria-label="Attached images">
      {draft.images.map((image) => (
        <button
          key={image.url}
          type="button"
          aria-label={`Remove ${image.file.name}`}
          onClick={() => draft.drop({ images: [image] })}
        >
          <img src={image.url} alt="" />
        </button>
      ))}
    </div>
  );
}

/** The run's images that a text has tags for. */
export function TaggedImages({ runId, text }: { runId: string; text: string }): JSX.Element | null {
  const tags = tagsIn(text);
  if (tags.length === 0) return null;
  return (
    <div class="images">
      {tags.map(({ id, name }) => {
        const address = addressOf(runPath(runId, `images/${id}`));
        return (
          <a key={id} href={address} target="_blank" rel="noreferrer">
            <img src={address} alt={name} loading="lazy" />
          </a>
        );
      })}
    </div>
  );
}
