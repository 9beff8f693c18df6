// Evidence must be able to fail. The program tries it on the source as it was, and on wrong versions of the code.
import { ToolError } from '../../../domain/errors';
import { crashes, fatesOf, missesName, type Fate, type Tried } from '../../../domain/gate/failures';
import type { TestResult } from '../../../domain/gate/gate';
import { testsCited } from '../../../domain/gate/tests';
import { nameOf } from '../../../domain/review/strength';
import type { Evidence, WrongVersion } from '../../../domain/review/types';
import { block } from '../../../domain/text/markdown';
import { earlierSource, editedSource, type Tested } from '../../../lib/gate/other-source';
import { NoResult } from '../clean-run';
import type { JudgeContext } from '../duty';

/** `unclear`: it did not get as far as an assertion on the earlier source, or there is no such source. */
export type Before = 'failed' | 'passed' | 'unclear';

const KEPT_LENGTH = 1500;

export class Trials {
  private passing?: Promise<TestResult[]>;
  private source?: ReturnType<typeof earlierSource>;
  private earlier?: Promise<Map<string, Before>>;

  constructor(private readonly context: JudgeContext) {}

  /** The tests that passed in the gate. */
  passed(): Promise<TestResult[]> {
    const { record, observation } = this.context;
    return (this.passing ??= observation(record.gates.last?.observation ?? '').then(({ tests, perTest }) =>
      perTest ? tests.filter(({ status }) => status === 'passed') : [],
    ));
  }

  /** Those that the base commit lacks. They are tried on the earlier source if a criterion asks for a change. */
  async newTests(): Promise<{ added: TestResult[]; before?: Map<string, Before> }> {
    const { assignment, record, baseTests } = this.context;
    const old = new Set((await baseTests()).map((test) => test.id));
    const added = (await this.passed()).filter((test) => !old.has(test.id));
    const asksForChange = record.planning.criteriaOf(assignment.stage).some(({ unchanged }) => !unchanged);
    return { added, before: added.length > 0 && asksForChange ? await this.testsBefore() : undefined };
  }

  /** How each test that passed fares on the earlier source, by its id. One run serves all criteria. */
  private testsBefore(): Promise<Map<string, Before>> {
    return (this.earlier ??= (async () => {
      const [tests, source] = await Promise.all([this.passed(), this.earlierSource()]);
      const fates = fatesOf(tests, source ? (await this.context.testOnce(source.commit)).tests : []);
      const restored = new Set(source?.restored);
      // A test inside a source file went back with that file, so what ran under its name was not this test.
      const before = ({ id, file = '' }: TestResult): Before => {
        const tried = fates.get(id)!;
        return restored.has(file) || (tried.fate === 'failed' && !tried.message) ? 'unclear' : beforeOf(tried);
      };
      return new Map(tests.map((test) => [test.id, before(test)]));
    })());
  }

  /** By the name of each piece. A command costs a checkout, so none is run once something has failed. */
  async before(evidence: Evidence[]): Promise<Map<string, Before>> {
    const results = new Map<string, Before>();
    for (const { test } of evidence.filter((one) => one.kind === 'test')) {
      const all = await this.testsBefore();
      const cases = testsCited(test, await this.passed()).map(({ id }) => all.get(id));
      results.set(test, cases.includes('failed') ? 'failed' : cases.includes('unclear') ? 'unclear' : 'passed');
    }
    for (const { command } of evidence.filter((one) => one.kind === 'command')) {
      if ([...results.values()].includes('failed')) break;
      const source = await this.earlierSource();
      results.set(command, source ? beforeOf(await this.run(command, source.commit)) : 'unclear');
    }
    return results;
  }

  /**
   * The names of the pieces that catch this version. Throws a `ToolError` for a version that says nothing either way:
   * even a test with no assertion fails on code that does not load, or that throws.
   */
  async catching(version: Pick<WrongVersion, 'edits' | 'mayThrow'>, evidence: Evidence[]): Promise<string[]> {
    const commit = await editedSource(await this.tested(), version.edits);
    const counts: Fate[] = version.mayThrow ? ['failed', 'crashed'] : ['failed'];
    const results: [string, Tried][] = [];
    const caught = (): string[] => [
      ...new Set(results.flatMap(([name, { fate }]) => (counts.includes(fate) ? name : []))),
    ];
    const cited = evidence.filter((piece) => piece.kind === 'test');
    const { tests = [], failure, reportFault } = cited.length > 0 ? await this.context.testOnce(commit) : {};
    for (const one of cited) {
      for (const tried of fatesOf(testsCited(one.test, await this.passed()), tests).values())
        results.push([one.test, tried]);
    }
    for (const one of evidence.filter((piece) => piece.kind === 'command'))
      if (caught().length === 0) results.push([nameOf(one), await this.run(one.command, commit)]);
    const [name, spoilt] = results.find(([, { fate }]) => fate !== 'passed') ?? [];
    if (caught().length > 0 || !spoilt) return caught();
    const what = spoilt.fate === 'crashed' ? 'throws before it asserts anything' : 'does not get to run';
    const said = spoilt.message.slice(0, KEPT_LENGTH) || (reportFault ?? failure?.log ?? '').slice(-KEPT_LENGTH);
    throw new ToolError(`with this version, "${name}" ${what}. It must run, and give a wrong result.\n${block(said)}`);
  }

  private async run(command: string, commit: string): Promise<Tried> {
    try {
      const name = `${this.context.assignment.id}.trial`;
      const { exitCode, output: message } = await this.context.runOnCleanCheckout({ name, commit, command });
      return {
        fate: exitCode === 0 ? 'passed' : exitCode === null || crashes(message) ? 'crashed' : 'failed',
        message,
      };
    } catch (error) {
      if (error instanceof NoResult || error instanceof ToolError) return { fate: 'unloaded', message: error.message };
      throw error;
    }
  }

  private earlierSource(): ReturnType<typeof earlierSource> {
    const { record, area } = this.context;
    return (this.source ??= this.tested().then((tested) => earlierSource(tested, record.work.reviewed ?? area.base)));
  }

  private async tested(): Promise<Tested> {
    const { area, assignment, record } = this.context;
    return { area, commit: assignment.commit, commands: record.setup.commands, tests: await this.passed() };
  }
}

function beforeOf({ fate, message }: Tried): Before {
  return fate === 'passed' ? fate : fate === 'failed' && !missesName(message) ? fate : 'unclear';
}
