import { chmodSync, cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, posix, relative, resolve } from 'node:path';
import { unlessFails } from '../../domain/errors';
import { quote } from '../../domain/text/shell';
import { findProgram } from '../../infra/path-search';
import { onHost } from '../sandbox/paths';
import { toolsDir } from '../workspace/dependencies/installs';
import { failedCommands, FailedPart, markFailures, silentFailures } from './parts';
import { readText, reportFileReader, reportFiles, type ReportSearch } from './report-files';
import { readCargoTest } from './runners/cargo';
import { readEvents } from './runners/events';
import { goTestFinder, readGoTest } from './runners/go';
import { readBunJunit } from './runners/junit';
import type { Report } from './runners/report';
import { readTap } from './runners/tap';

const SHIMMED = ['node', 'bun', 'python', 'python3', 'pytest', 'uv', 'go', 'cargo'];
/** The hooks know this name. */
const SHIMS = 'septet-shims';
const CUT_SHORT: Report = { tests: [], complete: false };

/** Task runners would replay a cached log in place of a run. */
const VARIABLES = 'TURBO_FORCE=true NX_SKIP_NX_CACHE=true MAVEN_OPTS="$MAVEN_OPTS -Dmaven.test.failure.ignore=true"';

/** Python runs this line as it starts, so that a command which sets PYTHONPATH for a virtual environment still reports. */
const PTH = `import os, sys; sys.path[:0] = [os.path.dirname(p) + "/hooks" for p in os.environ.get("PATH", "").split(":") if p.endswith("/${SHIMS}")]`;
const SITE_PACKAGES = ['', '*/', '*/*/'].flatMap((folder) =>
  ['.venv', 'venv'].map((name) => `${folder}${name}/lib/*/site-packages`),
);

/** Makes one run of a test command report each test, however deep in scripts and makefiles its runner is. */
export class Reporting {
  private readonly dir: string;
  private readonly reportsDir: string;

  constructor(
    private readonly checkout: ReportSearch,
    private readonly command: string,
  ) {
    this.dir = mkdtempSync(join(checkout.scratchDir, 'gate-'));
    this.reportsDir = join(this.dir, 'reports');
    mkdirSync(this.reportsDir);
    for (const stale of reportFiles(checkout)) rmSync(join(checkout.dir, stale));
  }

  /** The command, with what makes it report. */
  script(): string {
    const command = markFailures(this.command, '$septet_reports');
    const prelude = [`septet_reports=${quote(this.reportsDir)}`, ...(this.checkout.junit ? [] : this.prelude())];
    // On a line of its own, which `septet logs` leaves out.
    return `${prelude.join('; ')}\n${command}`;
  }

  read(): Report[] {
    const { dir } = this.checkout;
    const readFile = reportFileReader(this.checkout);
    const dated = [
      ...this.ownFiles(/\.(events|tap|go|cargo|bun)$/).map((path) => ({ path, read: () => this.readOwn(path) })),
      ...reportFiles(this.checkout).map((file) => ({ path: join(dir, file), read: () => readFile(file) })),
    ].flatMap(({ path, read }) => {
      const { report } = unlessFails(() => ({ report: read() })) ?? { report: CUT_SHORT };
      return report ? [{ report, at: writtenAt(path) ?? 0 }] : [];
    });
    const failures = dated.flatMap(({ report, at }) =>
      report.tests
        .filter((test) => test.status === 'failed')
        .map(({ file }) => ({ at, file: file && relative(dir, resolve(dir, onHost(dir, file))) })),
    );
    const reports = dated.map(({ report }) => report);
    // With no failing test, the command's exit code says as much.
    if (failures.length === 0) return reports;
    return [...reports, { tests: silentFailures(this.failedParts(), failures), complete: true }];
  }

  private prelude(): string[] {
    const [hooks, shims] = [join(this.dir, 'hooks'), join(this.dir, SHIMS)];
    cpSync(join(__dirname, 'hooks'), hooks, { recursive: true });
    chmodSync(join(hooks, 'shim.sh'), 0o755);
    // Vite may refuse to load a file from outside the project, but leaves those of a node_modules folder to Node.
    cpSync(join(hooks, 'vitest-reporter.mjs'), join(this.dir, 'node_modules/vitest-reporter.mjs'));
    mkdirSync(shims);
    const provided = [join(this.checkout.dir, 'node_modules/.bin'), join(toolsDir(this.checkout.scratchDir), 'bin')];
    const shim = join(hooks, 'shim.sh');
    const missing = SHIMMED.filter((program) => !findProgram(program));
    for (const program of SHIMMED) if (!missing.includes(program)) symlinkSync(shim, join(shims, program));
    const preload = `--require ${JSON.stringify(join(hooks, 'node-preload.cjs'))}`;
    writeFileSync(join(this.dir, 'preload'), `${preload}\n`);
    return [
      // Only the sandbox is sure to see what is installed.
      `for bin in ${provided.map(quote).join(' ')}; do for program in ${missing.join(' ')}; do [ -e "$bin/$program" ] && ln -sf ${quote(shim)} ${quote(shims)}/$program; done; done`,
      // The sandbox writes it, since Septet never writes where a repository's commands may have laid links.
      `for site in ${SITE_PACKAGES.join(' ')}; do [ -d "$site" ] && echo ${quote(PTH)} >"$site/septet.pth"; done`,
      `export NODE_OPTIONS="\${NODE_OPTIONS:+$NODE_OPTIONS }"${quote(preload)}`,
      `export PYTHONPATH=${quote(hooks)}"\${PYTHONPATH:+:$PYTHONPATH}"`,
      `export PATH=${quote(shims)}":$PATH" ${VARIABLES}`,
    ];
  }

  /** In the order in which their runners began, which decides how namesakes are numbered. */
  private ownFiles(kind: RegExp): string[] {
    const paths = readdirSync(this.reportsDir)
      .filter((name) => kind.test(name))
      .map((name) => join(this.reportsDir, name));
    const beganAt = (path: string): number => writtenAt(`${path}.cwd`) ?? Number.parseInt(posix.basename(path));
    return paths.sort((a, b) => beganAt(a) - beganAt(b));
  }

  private failedParts(): FailedPart[] {
    const { dir } = this.checkout;
    const scripts = this.ownFiles(/\.part$/).flatMap(
      (path) =>
        unlessFails(() => [FailedPart.parse({ ...(JSON.parse(readText(path)) as object), until: writtenAt(path) })]) ??
        [],
    );
    return [
      ...scripts.map((part) => ({ ...part, folder: relative(dir, onHost(dir, part.folder)) || '.' })),
      ...failedCommands(this.command, (index) => writtenAt(join(this.reportsDir, `${index}.failed`))),
    ];
  }

  private readOwn(path: string): Report {
    const { dir, files } = this.checkout;
    const text = readText(path);
    if (path.endsWith('.events')) return readEvents(text);
    const folder = relative(dir, onHost(dir, readText(`${path}.cwd`)) || dir);
    if (path.endsWith('.bun')) return readBunJunit(text, folder);
    if (path.endsWith('.tap')) {
      const known = new Set(files);
      return readTap(text, (name) => (known.has(posix.join(folder, name)) ? posix.join(folder, name) : undefined));
    }
    const report = path.endsWith('.go')
      ? readGoTest(text, goTestFinder(this.sources(/_test\.go$|(^|\/)go\.mod$/)))
      : readCargoTest(text, { dir, folder, files });
    return { ...report, complete: report.complete && existsSync(`${path}.exit`) };
  }

  private sources(kind: RegExp): Map<string, string> {
    const { dir, files } = this.checkout;
    return new Map(files.filter((file) => kind.test(file)).map((file) => [file, readText(join(dir, file))]));
  }
}

function writtenAt(path: string): number | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
