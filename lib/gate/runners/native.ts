// CTest and Meson keep logs in the build folder however they are started, as `make test` and `ninja test` start them.
import { z } from 'zod';
import type { Report, ReportedTest } from './report';

/** Reads `LastTest.log`. Its own verdicts call a test that could not start passed, so the lists beside it decide. */
export function readCtest(log: string, lists: { failed: string; disabled: string }): Report {
  const numbersIn = (list: string): Set<string> => new Set(list.match(/^\d+(?=:)/gm));
  const [failed, disabled] = [numbersIn(lists.failed), numbersIn(lists.disabled)];
  const entries = log.matchAll(/^(\d+)\/\d+ Testing: (.*)\n\1\/\d+ Test: \2\n([^]*?)^"\2" end time: /gm);
  const tests = [...entries].map(([, number = '', name = '', text = '']): ReportedTest => {
    const status = failed.has(number) ? 'failed' : disabled.has(number) ? 'skipped' : 'passed';
    return { titles: [name], status, message: text.replace(/^[^]*?^Output:\n-+\n|<end of output>[^]*/gm, '') };
  });
  return { tests, complete: /^End testing: /m.test(log) };
}

const MesonTest = z.object({
  name: z.string(),
  result: z.string(),
  stdout: z.string().nullish(),
  stderr: z.string().nullish(),
});

/** Reads `testlog.json`, which has a line for each test. */
export function readMeson(log: string): Report {
  const tests = log
    .split('\n')
    .filter(Boolean)
    .map((line): ReportedTest => {
      const { name, result, stdout, stderr } = MesonTest.parse(JSON.parse(line));
      const status = result === 'OK' ? 'passed' : /^(SKIP|IGNORED|EXPECTEDFAIL)$/.test(result) ? 'skipped' : 'failed';
      return { titles: [name], status, message: [result, stderr, stdout].filter(Boolean).join('\n') };
    });
  return { tests, complete: true };
}
