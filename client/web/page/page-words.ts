/** The page's name for each option of the command line that an error may advise. */
const OPTIONS: Record<string, string> = {
  '--repo': 'Repository',
  '--from': 'Start from',
  '--with-changes': 'With my uncommitted changes',
  '--base': 'Base branch',
  '--branch': 'Branch to push',
  '--post': 'Post the result on the pull request',
  '--catch-up': 'Catch up',
};

const REWORDED: [RegExp, string][] = [
  [/Question q\d+ is not open(; q\d+ is)?,/g, 'That question was no longer open,'],
  [/\b(Q|q)uestion q\d+\b/g, 'the question'],
  [/(^|\. )the question\b/g, '$1The question'],
  [/; see septet status \w+| See septet status \w+\./g, ''],
  [/(Take (an id|one) from|See) septet list\./g, 'Choose one from the list of runs.'],
  [/septet continue \w+ --catch-up(?=[,.]|$)/g, '“Catch up”'],
  [/septet continue( \w+ "TEXT")?(?![\w ]* --)/g, '“Continue”'],
  [/go on from with --from/g, 'go on from with septet continue --from'],
  [/: septet review URL --post/g, ''],
  [/septet pr --branch/g, '--branch'],
  [/\bRun \w+ (?=has|was|started)/g, 'The run '],
];

/** Errors and receipts are worded for a terminal. Advice that only a terminal can follow stays as it is. */
export function inPageWords(message: string): string {
  const reworded = REWORDED.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  return reworded.replace(/(?<!septet [\w -]*|git \w+ )(?<=^|\s)--[a-z-]+/g, (flag) =>
    OPTIONS[flag] ? `“${OPTIONS[flag]}”` : flag,
  );
}
