// The reports that runners leave in the checkout of their own accord.
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { listCheckout, readPlainFile } from '../workspace/git/checkout-files';
import { classFinder, readJunit } from './runners/junit';
import { readCtest, readMeson } from './runners/native';
import type { Report } from './runners/report';

export interface ReportSearch {
  dir: string;
  scratchDir: string;
  /** The files of its commit. */
  files: string[];
  /** The `junit` glob, which takes the place of the gate's own reporters. */
  junit?: string;
}

const JVM_REPORTS = ['**/target/{surefire,failsafe}-reports/TEST-*.xml', '**/build/test-results/**/TEST-*.xml'];
const JVM_MANIFEST = /(^|\/)(pom\.xml|build\.gradle(\.kts)?)$/;
const NATIVE_MANIFEST = /(^|\/)(CMakeLists\.txt|meson\.build)$/;
const CTEST_LOG = /(?<=^|\/)Testing\/Temporary\/LastTest(sFailed|sDisabled)?\.log$/;
const MESON_LOG = /(?<=^|\/)meson-logs\/testlog(-[^/]+)?\.json$/;

/** The report files in a checkout, relative to it. */
export function reportFiles({ dir, files, junit }: ReportSearch): string[] {
  const has = (manifest: RegExp): boolean => !junit && files.some((file) => manifest.test(file));
  const [isJvm, isNative] = [has(JVM_MANIFEST), has(NATIVE_MANIFEST)];
  if (!junit && !isJvm && !isNative) return [];
  const matches = junit
    ? picomatch(junit.replace(/^\.\//, ''), { dot: true })
    : picomatch(JVM_REPORTS, { dot: true, ignore: '**/src/**' });
  const all = listCheckout(dir, (folder) => !/(^|\/)(node_modules|\.venv)\/$/.test(folder));
  // A wide glob such as *.xml also matches files that are no reports, and must not be removed as stale ones.
  const isJunit = (file: string): boolean => matches(file) && readText(join(dir, file)).includes('<testsuite');
  return [...(junit || isJvm ? all.filter(isJunit) : []), ...(isNative ? nativeLogs(all) : [])];
}

/** A build inside another was made by one of its tests, and is no part of the report. */
function nativeLogs(files: string[]): string[] {
  const logs = files.filter((file) => CTEST_LOG.test(file) || MESON_LOG.test(file));
  const buildOf = (log: string): string => log.replace(CTEST_LOG, '').replace(MESON_LOG, '');
  const builds = logs.map(buildOf);
  return logs.filter((log) => !builds.some((build) => build !== buildOf(log) && log.startsWith(build)));
}

/** Gives the function that reads one of `reportFiles`. Some only accompany another, and have no report of their own. */
export function reportFileReader({ dir, files }: ReportSearch): (file: string) => Report | undefined {
  const fileOfClass = classFinder(files);
  return (file) => {
    const text = readText(join(dir, file));
    if (MESON_LOG.test(file)) return readMeson(text);
    if (!CTEST_LOG.test(file)) return readJunit(text, fileOfClass);
    if (!file.endsWith('LastTest.log')) return undefined;
    const list = (name: string): string => readText(join(dir, dirname(file), `LastTests${name}.log`));
    return readCtest(text, { failed: list('Failed'), disabled: list('Disabled') });
  };
}

export function readText(path: string): string {
  return new TextDecoder().decode(readPlainFile(path));
}
