// No two labs share a tokenizer, so what a provider has not counted is estimated.

export const TYPICAL_BYTES_PER_TOKEN = 4;

/** Tokenizers first split text about like this, and no token spans two pieces. */
const PIECE = /[^\r\n\p{L}\p{N}]?(?:\p{Lu}*[\p{Ll}\p{Lo}\p{M}]+|\p{L}+)|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+/gu;
/** A stream may be cut inside a word, so its text is split in longer blocks. */
const BLOCK_LENGTH = 1024;

export function tokensIn(bytes: number): number {
  return Math.ceil(bytes / TYPICAL_BYTES_PER_TOKEN);
}

/** For text that arrives bit by bit. Its bytes alone would give a third of the tokens in a list of numbers. */
export class TokenCount {
  bytes = 0;
  private pieces = 0;
  private block = '';

  get tokens(): number {
    return Math.max(tokensIn(this.bytes), this.pieces);
  }

  add(text: string): void {
    this.bytes += Buffer.byteLength(text);
    this.block += text;
    if (this.block.length < BLOCK_LENGTH) return;
    this.pieces += this.block.match(PIECE)?.length ?? 0;
    this.block = '';
  }
}
