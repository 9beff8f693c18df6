const LENGTH = 12_000;
const ERROR = '##[error]';
const TIMESTAMP = /^\S+T[\d:.]+Z /gm;

/** What led up to a job's last error, since clean-up steps fill the end of its log. It never holds the whole log. */
export async function jobLog(bytes: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let [recent, untilError] = ['', ''];
  for await (const chunk of bytes) {
    recent = recent.slice(-LENGTH) + decoder.decode(chunk, { stream: true });
    const at = recent.lastIndexOf(ERROR);
    const through = at < 0 ? '' : recent.slice(0, recent.indexOf('\n', at) + 1 || undefined);
    // An error that is about to leave the window has been seen with more before it.
    if (through && !untilError.endsWith(through)) untilError = through.slice(-LENGTH);
  }
  return (untilError || recent.slice(-LENGTH)).replace(TIMESTAMP, '');
}
