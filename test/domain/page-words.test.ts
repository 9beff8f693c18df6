import { inPageWords } from '../../client/web/page/page-words';

test.each([
  [
    'Question q1 is not open; q2 is, so this decided nothing.',
    'That question was no longer open, so this decided nothing.',
  ],
  ['Kept as a note. Question q3 is still open.', 'Kept as a note. The question is still open.'],
  ['Do not send it again; see septet status k3x9.', 'Do not send it again.'],
  ['It has not stopped yet. See septet status k3x9.', 'It has not stopped yet.'],
  [
    'Run k3x9 has ended. Go on from it with septet continue k3x9 "TEXT".',
    'The run has ended. Go on from it with “Continue”.',
  ],
  [
    'Gate your commits with septet continue k3x9 --catch-up, then try again.',
    'Gate your commits with “Catch up”, then try again.',
  ],
  ['Name the commit to go on from with --from.', 'Name the commit to go on from with septet continue --from.'],
  ['Name another branch with septet pr --branch.', 'Name another branch with “Branch to push”.'],
  ['Leave out --base and --with-changes.', 'Leave out “Base branch” and “With my uncommitted changes”.'],
])('%s', (terminal, page) => expect(inPageWords(terminal)).toBe(page));

test.each([
  'In a shallow clone, run git fetch --unshallow first.',
  'Merge their commits with septet continue k3x9 --catch-up origin/topic, then try again.',
  'Say what to build, such as "Add a --verbose flag".',
  '/srv/shop/.. does not exist.',
])('a command to type, and what is no advice, stays as it is: %s', (message) =>
  expect(inPageWords(message)).toBe(message),
);
