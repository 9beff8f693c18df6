import { UsageError } from '../../../domain/errors';
import { hasEnded } from '../../../domain/run/run-view';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson } from '../output';
import { rememberShown } from '../shown';
import { markdown } from '../terminal/markdown';
import { answerCommands } from '../terminal/notices';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const view = await septet.status(call.args[0]);
    const { runId, plan } = view;
    if (view.kind !== 'full') throw new UsageError(`Run ${runId} has no plan: only a full run has one.`);
    if (!plan && hasEnded(view.status))
      throw new UsageError(`Run ${runId} ended with no plan. See septet status ${runId}.`);
    if (!plan) throw new UsageError(`Run ${runId} has no plan yet. Wait for it with septet watch ${runId}.`);
    const question = view.question?.kind === 'plan' ? view.question : undefined;
    if (question) rememberShown(view);
    if (call.json) {
      printJson({ runId, question: question?.id, ...plan });
    } else {
      print(markdown(plan.markdown, lookOf()));
      if (question) print(answerCommands(runId, question, lookOf(process.stderr)), process.stderr);
    }
    return 0;
  });
}
