import { type Context, Hono } from 'hono';
import { z } from 'zod';
import { UsageError } from '../../domain/errors';
import { imageHeader } from '../../domain/models/images';
import type { Septet } from '../septet';
import type { Attachment, LogEntry } from '../types';
import { isForm } from './guards';

const Start = z.strictObject({
  task: z.string(),
  repo: z.string().min(1),
  from: z.string().min(1).optional(),
  approvePlan: z.boolean().optional(),
  withChanges: z.boolean().optional(),
});
const Continue = Start.pick({ from: true, approvePlan: true }).extend({
  text: z.string().optional(),
  catchUp: z.union([z.boolean(), z.string().min(1)]).optional(),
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
    .post('/runs', async (c) => c.json(await septet.start(await bodyWithImages(c, Start)), 201))
    .get('/runs/:run', async (c) => c.json(await septet.status(c.req.param('run'))))
    .get('/runs/:run/diff', async (c) => c.json({ diff: await septet.diff(c.req.param('run')) }))
    .get('/runs/:run/report', async (c) => c.json({ markdown: await septet.report(c.req.param('run')) }))
    .get('/runs/:run/images/:id', async (c) => {
      const bytes = await septet.image(c.req.param('run'), c.req.param('id'));
      const type = bytes && imageHeader(bytes)?.mediaType;
      return type ? c.body(new Uint8Array(bytes), 200, { 'content-type': type }) : c.notFound();
    })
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
      const reply = await bodyWithImages(c, Reply);
      const run = c.req.param('run');
      return c.json(await (reply.question ? septet.reply(run, reply) : septet.note(run, reply.text, reply)));
    })
    .post('/runs/:run/continue', async (c) =>
      c.json(await septet.continue(c.req.param('run'), await bodyWithImages(c, Continue)), 201),
    )
    .post('/runs/:run/resume', async (c) => c.json(await septet.resume(c.req.param('run'), await body(c, Resume))))
    .post('/runs/:run/cancel', async (c) => c.json(await septet.cancel(c.req.param('run'))));
}

async function body<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  return checked(schema, await c.req.text());
}

/** Images come only as the files of a form: a path in the JSON would name a file of this machine. */
async function bodyWithImages<T>(c: Context, schema: z.ZodType<T>): Promise<T & { attach?: Attachment[] }> {
  if (!isForm(c)) return (await body(c, schema)) as T & object;
  const form = await c.req.formData().catch(() => new FormData());
  const files = form.getAll('attach');
  const read = async (file: File | string): Promise<Attachment> => {
    if (typeof file === 'string') throw new UsageError('Each attach field must be a file.');
    return { name: file.name, data: new Uint8Array(await file.arrayBuffer()) };
  };
  return { ...checked(schema, form.get('json')), attach: await Promise.all(files.map(read)) };
}

function checked<T>(schema: z.ZodType<T>, text: unknown): T {
  let json: unknown;
  try {
    json = JSON.parse(String(text));
  } catch {
    // The schema refuses it below.
  }
  const parsed = schema.safeParse(json);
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
