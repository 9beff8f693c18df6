import { UsageError } from '../../../domain/errors';
import type { RunView } from '../../../domain/run/run-view';
import { readQuestion, showReceipt } from '../answer';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print } from '../output';
import { lastShown, rememberShown } from '../shown';
import { questionLines } from '../terminal/notices';

export function run(call: Invocation): Promise<number> {
  const [name, text] = call.args;
  return withSeptet(call, async (septet) => {
    const view = await septet.status(name);
    const question = (call.options.question as string | undefined) ?? meantQuestion(view, call);
    return showReceipt(await septet.approve(view.runId, { question, text }), call);
  });
}

function meantQuestion(view: RunView, { json }: Invocation): string {
  // With nothing open the run will ignore the signal and record that; a made-up id keeps it from the next question.
  if (!view.question) return lastShown(view.runId) ?? 'none';
  const id = readQuestion(view);
  if (id) return id;
  const stream = json ? process.stderr : process.stdout;
  print([...questionLines(view.question, lookOf(stream)), ''], stream);
  rememberShown(view);
  throw new UsageError(
    'Nothing was approved, because you had not been shown this question. Read it, then repeat the command.',
  );
}
