// Prints the slowest suites and the closing line from Jest's JSON report. A skipped test and a suite that could not run
// count as failed.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

const SLOWEST_SHOWN = 10;
/** Of a long log, often only the end is kept. */
const REASON_SHOWN = 800;

const { testResults, numPassedTests } = JSON.parse(readFileSync(process.argv[2], 'utf8') || '{"testResults":[]}');

const failures = testResults.flatMap(({ name, status, assertionResults }) => {
  const notPassed = assertionResults.filter((test) => test.status !== 'passed');
  if (status === 'failed' && notPassed.length === 0) return [`could not run: ${name}`];
  return notPassed.map(({ fullName, failureMessages: [why] }) =>
    why ? `failed: ${fullName}\n${why.slice(0, REASON_SHOWN)}` : `skipped: ${fullName}`,
  );
});

const slowest = testResults
  .map(({ name, startTime, endTime }) => ({ name: relative('.', name), seconds: (endTime - startTime) / 1000 }))
  .sort((a, b) => b.seconds - a.seconds)
  .slice(0, SLOWEST_SHOWN);

console.log('The slowest suites:');
for (const { name, seconds } of slowest) console.log(`${seconds.toFixed(0).padStart(5)} s  ${name}`);
for (const failure of failures) console.log(failure);
console.log(`${numPassedTests ?? 0} passed, ${failures.length} failed`);
process.exitCode = failures.length === 0 && numPassedTests > 0 ? 0 : 1;
