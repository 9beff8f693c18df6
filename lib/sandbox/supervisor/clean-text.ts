import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';

const ESCAPE = '\x1b';
/** What may follow an escape character in a sequence that is not whole yet. */
const UNFINISHED = /^(\[[\d:;?]{0,64}|\]\P{Cc}{0,2048})?$/u;
/** Colours with colons, and titles and links with spaces, of which Node's own pattern leaves the second half. */
const SEQUENCES = new RegExp(String.raw`${ESCAPE}(\[[\d:;]*m|\]\P{Cc}*(\x07|${ESCAPE}\\))`, 'gu');
const CONTROLS = /[^\P{Cc}\n\t]/gu;

/** Turns a command's bytes into plain text without secrets, wherever the chunks happen to be cut. */
export class CleanText {
  private readonly decoder = new StringDecoder('utf8');
  private raw = '';
  private plain = '';

  /** `secrets` gives the longest first, so that one that contains another is replaced whole. */
  constructor(private readonly secrets: () => readonly string[]) {}

  /** Holds back an end that the next chunk may turn into an escape sequence, a CRLF or a secret. */
  push(chunk: Buffer): string {
    const raw = this.raw + this.decoder.write(chunk);
    const whole = unfinishedAt(raw);
    this.raw = raw.slice(whole);
    const plain = this.plain + toPlain(raw.slice(0, whole));
    const safe = this.possibleSecretAt(plain);
    this.plain = plain.slice(safe);
    return this.redact(plain.slice(0, safe));
  }

  flush(): string {
    const rest = this.plain + toPlain(this.raw + this.decoder.end());
    this.raw = this.plain = '';
    return this.redact(rest);
  }

  private redact(text: string): string {
    return this.secrets().reduce((result, secret) => result.replaceAll(secret, '[redacted]'), text);
  }

  /** The start of the end of `text` that is a secret or the beginning of one, with any secret that overlaps it. */
  private possibleSecretAt(text: string): number {
    const secrets = this.secrets();
    const longest = secrets[0]?.length ?? 0;
    let cut = text.length;
    for (let at = cut - 1; at >= Math.max(0, cut - longest, text.length - 2 * longest); at--) {
      const reachesCut = (secret: string): boolean =>
        secret[0] === text[at] && at + secret.length > cut && secret.startsWith(text.slice(at, at + secret.length));
      if (secrets.some(reachesCut)) cut = at;
    }
    return cut;
  }
}

function unfinishedAt(text: string): number {
  const escape = text.lastIndexOf(ESCAPE);
  if (escape >= 0 && UNFINISHED.test(text.slice(escape + 1))) return escape;
  return text.endsWith('\r') ? text.length - 1 : text.length;
}

function toPlain(text: string): string {
  const uncoloured = text.includes(ESCAPE) ? stripVTControlCharacters(text.replace(SEQUENCES, '')) : text;
  return uncoloured.replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}
