import { stripVTControlCharacters } from 'node:util';
import type { Report, ReportedTest } from './report';

const POINT = /^(not )?ok\b(?: +\d+)?(?: +-(?= |$))? *(.*)$/;
const DIRECTIVE = /(?:^| +)# *(skip|todo|time=).*$/i;

/** Reads TAP. Every point that holds no others is a test, as its runners count: in tape and node-tap, an assertion. */
export function readTap(text: string, fileNamed: (name: string) => string | undefined): Report {
  const tests: (ReportedTest & { depth: number })[] = [];
  let heading: string[] = [];
  let diagnosis: { indent: number; test?: ReportedTest } | undefined;
  let last: ReportedTest | undefined;
  let plan: number | undefined;
  let points = 0;

  for (const line of stripVTControlCharacters(text).split(/\r?\n/)) {
    const content = line.trim();
    const indent = line.length - line.trimStart().length;
    const depth = indent / 4;
    const point = Number.isInteger(depth) && POINT.exec(content);
    if (diagnosis && (indent >= diagnosis.indent || !content)) {
      if (content === '...' && indent === diagnosis.indent) diagnosis = undefined;
      else if (diagnosis.test) diagnosis.test.message += `${line.slice(diagnosis.indent)}\n`;
      continue;
    }
    diagnosis = content === '---' && indent > 0 ? { indent, test: last } : undefined;
    if (point) {
      const [, failed, description = ''] = point;
      const title = titleOf(description);
      const status = /skip|todo/i.test(DIRECTIVE.exec(description)?.[1] ?? '')
        ? 'skipped'
        : failed
          ? 'failed'
          : 'passed';
      const inner = tests.splice(tests.findLastIndex((test) => test.depth <= depth) + 1);
      const place = depth === 0 ? [...heading, title] : [title];
      for (const test of inner) tests.push({ ...test, depth, titles: [...place, ...test.titles] });
      const failsAlone = status === 'failed' && inner.every((test) => test.status !== 'failed');
      const own = { depth, titles: place, status, message: '', container: inner.length > 0 } as const;
      last = inner.length === 0 || failsAlone ? own : undefined;
      if (last) tests.push(own);
      if (depth === 0) points++;
    } else if (/^1\.\.\d+/.test(line)) plan = Number.parseInt(line.slice(3));
    else if (/^# (?!Subtest\b)/.test(line)) heading = [content.slice(2)];
  }
  const placed = tests.map((test) => {
    const file = fileNamed(test.titles[0]!);
    return file ? { ...test, file, titles: test.titles.slice(1) } : test;
  });
  return { tests: placed, complete: plan !== undefined && points >= plan };
}

/** Lab numbers its tests, and names a skipped one only after the directive. */
function titleOf(description: string): string {
  const title = description.replace(DIRECTIVE, '') || description.replace(/^# *\w+ */, '');
  return title.replace(/^\(\d+\) /, '').replace(/\\([#\\])/g, '$1') || '(unnamed)';
}
