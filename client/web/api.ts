import { type Context, Hono } from 'hono';
import { z } from 'zod';
import { UsageError } from '../../domain/errors';
import type { Septet } from '../septet';
import type { LogEntry } from '../types';

const Start = z.strictObject({
  task: z.string(),
  repo: z.string().min(1),
  from: z.string().min(1).optional(),
  approvePlan: z.boolean().optional(),
});
const QuestionId = z.string('expected the id of the question that was read').min(1);
const Approve = z.strictObject({ question: QuestionId, text: z.string().optional() });
const Reply = z.strictObject({ question: QuestionId.optional(), text: z.string() });
const Resume = z.strictObject({ question: QuestionId.optional() });

/** A page gets the end of a log: whole entries, up to about this many characters. */
const MAX_LOG_LENGTH = 2_000_000;

/** One route for each call of the library that the page needs. */
export function api(septet: Septet): Hono {
  return new Hono()
    .get('/runs', async (c) => c.json(await septet.list()))
    .post('/runs', async (c) => c.json(await septet.start(await body(c, Start)), 201))
    .get('/runs/:run', async (c) => c.json(await septet.status(c.req.param('run'))))
    .get('/runs/:run/diff', async (c) => c.json({ diff: await septet.diff(c.req.param('run')) }))
    .get('/runs/:run/report', async (c) => c.json({ markdown: await septet.report(c.req.param('run')) }))
    .get('/runs/:run/logs', async (c) => {
      const { seat, jobs } = c.req.query();
      return c.json(await endOf(septet.logs(c.req.param('run'), { seat, jobs: jobs === 'true' })));
    })
    .get('/runs/:run/temporal', async (c) => {
      const url = await septet.temporalUrl(c.req.param('run'));
      return url ? c.redirect(url) : c.text("The address of this Temporal server's web UI is not known.", 404);
    })
    .post('/runs/:run/approve', async (c) => c.json(await septet.approve(c.req.param('run'), await body(c, Approve))))
    .post('/runs/:run/reply', async (c) => {
      const reply = await body(c, Reply);
      const run = c.req.param('run');
      return c.json(await (reply.question ? septet.reply(run, reply) : septet.note(run, reply.text)));
    })
    .post('/runs/:run/resume', async (c) => c.json(await septet.resume(c.req.param('run'), await body(c, Resume))))
    .post('/runs/:run/cancel', async (c) => c.json(await septet.cancel(c.req.param('run'))));
}

async function body<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const parsed = schema.safeParse(await c.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new UsageError(`The body must be a JSON object with this route's fields.\n${z.prettifyError(parsed.error)}`);
}

async function endOf(log: AsyncIterable<LogEntry>): Promise<{ omitted: number; entries: LogEntry[] }> {
  const entries: LogEntry[] = [];
  let omitted = 0;
  let length = 0;
  for await (const entry of log) {
    entries.push(entry);
    length += JSON.stringify(entry).length;
    for (; length > MAX_LOG_LENGTH && entries.length > 1; omitted++) length -= JSON.stringify(entries.shift()).length;
  }
  return { omitted, entries };
}
