import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { quote } from '../../domain/shell';
import { findProgram } from '../jobs/environment';
import { listCheckout, readPlainFile } from '../workspace/checkout-files';
import { readCargoTest } from './runners/cargo';
import { readEvents } from './runners/events';
import { goTestFinder, readGoTest } from './runners/go';
import { classFinder, readJunit } from './runners/junit';
import type { Report } from './runners/report';

const SHIMMED = ['node', 'python', 'python3', 'pytest', 'uv', 'go', 'cargo'];
const JVM_REPORTS = ['**/target/{surefire,failsafe}-reports/TEST-*.xml', '**/build/test-results/**/TEST-*.xml'];
const CUT_SHORT: Report = { tests: [], complete: false };

export interface Checkout {
  dir: string;
  scratchDir: string;
  /** The files of its commit. */
  files: string[];
  /** The `junit` glob, which takes the place of the gate's own reporters. */
  junit?: string;
}

/** Makes one run of a test command report each test, however deep in scripts and makefiles its runner is. */
export class Reporting {
  private readonly dir: string;

  constructor(private readonly checkout: Checkout) {
    this.dir = mkdtempSync(join(checkout.scratchDir, 'gate-'));
    mkdirSync(join(this.dir, 'reports'));
    for (const stale of junitReports(checkout)) rmSync(join(checkout.dir, stale));
  }

  /** Shell lines to put before the command. */
  prelude(): string {
    if (this.checkout.junit) return '';
    const [hooks, bin] = [join(this.dir, 'hooks'), join(this.dir, 'bin')];
    cpSync(join(__dirname, 'hooks'), hooks, { recursive: true });
    chmodSync(join(hooks, 'shim.sh'), 0o755);
    mkdirSync(bin);
    for (const program of SHIMMED.filter(findProgram)) {
      symlinkSync(join(hooks, 'shim.sh'), join(bin, program));
    }
    const preload = `--require ${JSON.stringify(join(hooks, 'node-preload.cjs'))}`;
    return [
      `export SEPTET_REPORTING=${quote(preload)}`,
      'export NODE_OPTIONS="$SEPTET_REPORTING $NODE_OPTIONS"',
      `export PYTHONPATH=${quote(hooks)}"\${PYTHONPATH:+:$PYTHONPATH}"`,
      `export PATH=${quote(bin)}":$PATH"`,
      'export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.test.failure.ignore=true"',
      '',
    ].join('; ');
  }

  read(): Report[] {
    const { dir, files } = this.checkout;
    const fileOfClass = classFinder(files);
    const junit = junitReports(this.checkout).map((file) => () => readJunit(readText(join(dir, file)), fileOfClass));
    const own = readdirSync(join(this.dir, 'reports'))
      .filter((name) => !name.endsWith('.exit'))
      .sort()
      .map((name) => () => this.readOwn(join(this.dir, 'reports', name)));
    return [...own, ...junit].map((read) => {
      try {
        return read();
      } catch {
        return CUT_SHORT;
      }
    });
  }

  private readOwn(path: string): Report {
    const { dir, files } = this.checkout;
    if (path.endsWith('.events')) return readEvents(readText(path));
    const sources = files
      .filter((file) => file.endsWith('_test.go'))
      .map((file) => [file, readText(join(dir, file))] as const);
    const report = path.endsWith('.go')
      ? readGoTest(readText(path), goTestFinder(new Map(sources)))
      : readCargoTest(readText(path), files);
    return { ...report, complete: report.complete && existsSync(`${path}.exit`) };
  }
}

/** The JUnit reports in a checkout, relative to it. */
export function junitReports({ dir, files, junit }: Checkout): string[] {
  if (!junit && !files.some((file) => /(^|\/)(pom\.xml|build\.gradle(\.kts)?)$/.test(file))) return [];
  const matches = junit
    ? picomatch(junit.replace(/^\.\//, ''), { dot: true })
    : picomatch(JVM_REPORTS, { dot: true, ignore: '**/src/**' });
  return listCheckout(dir, (folder) => !/(^|\/)(node_modules|\.venv)\/$/.test(folder)).filter(
    // A wide glob such as *.xml also matches files that are no reports, and must not be removed as stale ones.
    (file) => matches(file) && readPlainFile(join(dir, file))?.includes('<testsuite'),
  );
}

function readText(path: string): string {
  return new TextDecoder().decode(readPlainFile(path));
}
