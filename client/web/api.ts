import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { stream } from 'hono/streaming';
import { z } from 'zod';
import { messageOf, unlessFails, UsageError } from '../../domain/errors';
import { imageHeader } from '../../domain/models/images';
import { Forbidden } from '../../domain/serving/member';
import { OPERATIONS, type Backend, type Name } from '../operations';
import { routeOf, type AnyInput, type AnyOperation } from '../operations/operation';
import type { Line } from '../remote';
import type { Attachment } from '../types';
import { isForm, textLimit } from './guards';

/** Proxies close a connection that has been silent for a minute or so. */
const KEEP_OPEN_MS = 10_000;

/** Checks who sends a request, and returns a backend that acts as them. It throws for one who may not ask. */
export type Admit = (c: Context) => Promise<Backend>;

declare module 'hono' {
  interface ContextVariableMap {
    /** What `admit` gave. A route has no other way to a run. */
    backend: Backend;
  }
}

/** One route for each operation. */
export function api(admit: Admit): Hono {
  const app = new Hono();
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    const { method, path } = routeOf(operation);
    const schema = z.strictObject(operation.fields(z));
    if (!operation.takesImages) app.on(method, path, textLimit);
    app.on(method, path, async (c) => {
      const stop = new AbortController();
      const input = await inputOf(c, operation, schema);
      if (operation.sends === 'lines') input.signal = AbortSignal.any([stop.signal, c.req.raw.signal]);
      const output: unknown = await c.get('backend').call(name as Name, input as never);
      if (operation.sends !== 'lines') return respond(c, operation, output);
      return sendLines(c, output as AsyncIterable<unknown>, { stop, admit });
    });
  }
  return app;
}

export function statusOfError(error: unknown): HTTPException['status'] {
  if (error instanceof HTTPException) return error.status;
  return error instanceof Forbidden ? 403 : error instanceof UsageError ? 400 : 500;
}

async function inputOf(c: Context, { takesImages }: AnyOperation, schema: z.ZodObject): Promise<AnyInput> {
  const { run, ...inPath } = c.req.param() as Record<string, string>;
  const form = takesImages && isForm(c) ? await c.req.formData().catch(() => new FormData()) : undefined;
  const given =
    c.req.method === 'POST' ? jsonIn(form ? form.get('json') : (await c.req.text()) || '{}') : queryOf(c, schema);
  const parsed = schema.safeParse(Object.keys(inPath).length > 0 ? { ...(given as object), ...inPath } : given);
  if (!parsed.success) {
    throw new UsageError(
      `The request must be a JSON object with this route's fields.\n${z.prettifyError(parsed.error)}`,
    );
  }
  // Images come only as the files of a form: a path in the JSON would name a file of this machine.
  const attach = form && (await Promise.all(form.getAll('attach').map(attachmentOf)));
  return { ...parsed.data, ...(run !== undefined && { run }), ...(attach && { attach }) };
}

/** A value is text where its field takes that, and otherwise JSON. */
function queryOf(c: Context, { shape }: z.ZodObject): object {
  const { token, ...query } = c.req.query();
  const valueOf = (name: string, text: string): unknown =>
    !Object.hasOwn(shape, name) || z.safeParse(shape[name], text).success ? text : (jsonIn(text) ?? text);
  return Object.fromEntries(Object.entries(query).map(([name, text]) => [name, valueOf(name, text)]));
}

function jsonIn(text: unknown): unknown {
  return unlessFails(() => JSON.parse(String(text)));
}

async function attachmentOf(file: File | string): Promise<Attachment> {
  if (typeof file === 'string') throw new UsageError('Each attach field must be a file.');
  return { name: file.name, data: new Uint8Array(await file.arrayBuffer()) };
}

function respond(c: Context, { sends }: AnyOperation, output: unknown): Response {
  if (sends === 'image') {
    const type = output instanceof Buffer && imageHeader(output)?.mediaType;
    if (!type) return c.json({ error: 'The run has no such image.' }, 404);
    return c.body(new Uint8Array(output), 200, { 'content-type': type });
  }
  if (sends === 'redirect') {
    if (typeof output !== 'string') return c.json({ error: 'The address of that page is not known.' }, 404);
    return c.json({ location: output }, 302, { location: output });
  }
  return c.json(output ?? {}, sends === 'created' ? 201 : 200);
}

/** The caller is checked again while it lasts, so that revoking a token ends its streams too. */
function sendLines(
  c: Context,
  values: AsyncIterable<unknown>,
  { stop, admit }: { stop: AbortController; admit: Admit },
): Response {
  c.header('content-type', 'application/x-ndjson');
  c.header('x-accel-buffering', 'no');
  return stream(c, async (out) => {
    const write = (line: Line): Promise<unknown> => out.writeln(JSON.stringify(line));
    const beat = (): Promise<unknown> => admit(c).then(() => write({}));
    const timer = setInterval(() => void beat().catch((error: unknown) => stop.abort(error)), KEEP_OPEN_MS);
    try {
      for await (const value of values) await write({ value });
      stop.signal.throwIfAborted();
      await write({ end: true });
    } catch (error) {
      await write({ error: messageOf(error), status: statusOfError(error) });
    } finally {
      clearInterval(timer);
    }
  });
}
