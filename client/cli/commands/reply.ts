import { readQuestion, showReceipt } from '../answer';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';

export function run(call: Invocation): Promise<number> {
  const [name, text = ''] = call.args;
  return withSeptet(call, async (septet) => {
    const view = await septet.status(name);
    const question = (call.options.question as string | undefined) ?? readQuestion(view);
    const attach = call.options.attach as string[] | undefined;
    return showReceipt(await septet.reply(view.runId, { question, text, attach }), call);
  });
}
