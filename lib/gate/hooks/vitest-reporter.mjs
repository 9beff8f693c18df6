import { createRequire } from 'node:module';

// This file runs as a copy, in a folder beside this one.
const report = createRequire(import.meta.url)('../hooks/report.cjs');

function testsOf(task, file, titles) {
  const { state, errors = [] } = task.result ?? {};
  const message = errors.map((error) => error.stack || error.message).join('\n');
  if (!task.tasks) {
    const status = state === 'fail' ? 'failed' : state === 'pass' && !task.fails ? 'passed' : 'skipped';
    return [{ file, titles, status, message }];
  }
  const tests = task.tasks.flatMap((child) => testsOf(child, file, [...titles, child.name]));
  return errors.length > 0 ? [...tests, { file, titles, status: 'failed', message, container: true }] : tests;
}

export default class {
  onInit() {
    report.begin();
  }

  /** Vitest 3 and later. */
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  /** Vitest 3 and earlier. */
  onFinished(files = []) {
    // A file that several projects run has namesakes, which are numbered in the order of the report.
    const sorted = [...files].sort((a, b) => String(a.projectName).localeCompare(String(b.projectName)));
    if (!this.ended) report.end(sorted.flatMap((file) => testsOf(file, file.filepath, [])));
    this.ended = true;
  }
}
