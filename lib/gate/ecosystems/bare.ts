import { commandLine } from '../evidence/recipe';
import type { Project } from '../project';
import type { Detected } from './ecosystem';
import { unittestStart } from './python';

const SAMPLED_TESTS = 5;

/** Tests that need no manifest, because their runner comes with the language. */
export async function bareTests(project: Project): Promise<Detected> {
  const tests = project.files.filter((file) => /(^|[/._-])tests?([/._-].*)?\.([cm]?js|py)$/.test(file));
  const sample = (await Promise.all(tests.slice(0, SAMPLED_TESTS).map((file) => project.text(file)))).join('\n');
  if (sample.includes('node:test')) return { test: 'node --test' };
  if (/^(import|from) unittest/m.test(sample) && !sample.includes('pytest')) {
    return { test: commandLine(['python3', '-m', 'unittest', ...unittestStart(project)]) };
  }
  if (!/^\s*def test/m.test(sample)) return {};
  return { setup: 'python3 -m venv .venv && .venv/bin/pip install pytest', test: '.venv/bin/python -m pytest' };
}
