// Prints the closing line from Jest's JSON report. A skipped test and a suite that could not run count as failed.
import { readFileSync } from 'node:fs';

const { testResults, numPassedTests } = JSON.parse(readFileSync(process.argv[2], 'utf8') || '{"testResults":[]}');

const failures = testResults.flatMap(({ name, status, assertionResults }) => {
  const notPassed = assertionResults.filter((test) => test.status !== 'passed');
  if (status === 'failed' && notPassed.length === 0) return [`could not run: ${name}`];
  return notPassed.map((test) => `${test.status === 'failed' ? 'failed' : 'skipped'}: ${test.fullName}`);
});

for (const failure of failures) console.log(failure);
console.log(`${numPassedTests ?? 0} passed, ${failures.length} failed`);
process.exitCode = failures.length === 0 && numPassedTests > 0 ? 0 : 1;
