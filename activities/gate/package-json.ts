import { z } from 'zod';

const PackageJson = z.looseObject({
  scripts: z.record(z.string(), z.string().catch('')).optional(),
  packageManager: z.string().optional(),
});
export type PackageJson = z.infer<typeof PackageJson>;

/** Undefined for a broken file, about which the package manager's own error says more than the gate could. */
export function parsePackageJson(text: string): PackageJson | undefined {
  try {
    return PackageJson.parse(JSON.parse(text.trimStart()));
  } catch {
    return undefined;
  }
}
