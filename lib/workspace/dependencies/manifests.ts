import { parse } from 'smol-toml';
import { z } from 'zod';
import { unlessFails } from '../../../domain/errors';

const PackageJson = z.looseObject({
  scripts: z.record(z.string(), z.string().catch('')).optional(),
  packageManager: z.string().optional(),
});
export type PackageJson = z.infer<typeof PackageJson>;

/** Undefined for a broken file, about which the package manager's own error says more than the gate could. */
export function parsePackageJson(text: string): PackageJson | undefined {
  return unlessFails(() => PackageJson.parse(JSON.parse(text.trimStart())));
}

/** A broken manifest reads as an empty one: its own tool's error says more about it than detection could. */
export function readLeniently<T>(schema: z.ZodType<T>, read: () => unknown): T {
  return unlessFails(() => schema.parse(read())) ?? schema.parse({});
}

export function readToml<T>(schema: z.ZodType<T>, text: string): T {
  return readLeniently(schema, () => parse(text));
}

/** A table that may be missing, or of another shape in a version of the tool that detection does not know. */
export function table<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const schema = z.object(shape);
  return schema.catch(() => schema.parse({}));
}

export function tableOf<T>(value: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.record(z.string(), value).catch({});
}

export const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String).catch('');

/** One text or a list of them. Other entries of a list are left out. */
export const Texts: z.ZodType<string[]> = z
  .union([z.string().transform((text) => [text]), z.array(z.unknown())])
  .transform((list) => (list as unknown[]).filter((entry) => typeof entry === 'string'))
  .catch([]);
