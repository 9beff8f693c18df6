import { UsageError } from '../../domain/errors';
import type { Message } from '../../domain/models/conversation';
import { checkImage, type Image, imageHeader, imageTag, tagsIn } from '../../domain/models/images';
import type { Blobs } from '../../infra/store/blobs';
import { imageId, readImage, saveImages } from '../../infra/store/images';
import type { SeatTool } from './calls';

/** The same tool, with each image of its results stored, and a tag for it in the text. */
export function keepingImages(tool: SeatTool, blobs: Blobs, runId: string): SeatTool {
  const keep = async ({ name = tool.name, data }: { name?: string; data: string }): Promise<string> => {
    const bytes = Buffer.from(data, 'base64');
    try {
      checkImage('An image', bytes);
    } catch (error) {
      if (error instanceof UsageError) return `[Left out: ${error.message}]`;
      throw error;
    }
    await saveImages(blobs, runId, [bytes]);
    return imageTag(name, imageId(bytes));
  };
  return {
    ...tool,
    async run(args, call) {
      const { images = [], ...result } = await tool.run(args, call);
      return { ...result, text: [result.text, ...(await Promise.all(images.map(keep)))].join('\n') };
    },
  };
}

/** Shows a model the run's images that its conversation has tags for. A tag for any other image is only text. */
export class ImagesOfRun {
  private readonly known = new Map<string, Promise<Omit<Image, 'name'> | undefined>>();

  constructor(
    private readonly blobs: Blobs,
    private readonly runId: string,
  ) {}

  async addTo(messages: readonly Message[]): Promise<Message[]> {
    const added: Message[] = [];
    for (const message of messages) {
      const images: Image[] = [];
      for (const { id, name } of message.role === 'assistant' ? [] : tagsIn(message.text)) {
        if (!this.known.has(id)) this.known.set(id, this.describe(id));
        const found = await this.known.get(id);
        if (found) images.push({ ...found, name });
      }
      added.push(images.length > 0 ? ({ ...message, images } as Message) : message);
    }
    return added;
  }

  readonly read = (id: string): Promise<Buffer | undefined> => readImage(this.blobs, this.runId, id);

  private async describe(id: string): Promise<Omit<Image, 'name'> | undefined> {
    const bytes = await this.read(id);
    const header = bytes && imageHeader(bytes);
    return header && { ...header, id, bytes: bytes.length };
  }
}
