import { join } from 'node:path';
import { digest } from '../../infra/hash';
import { readRecord, saveRecord } from '../../infra/save-file';
import type { Clone } from './git/repository';

export type Variable = [name: string, value: string];

export const SECRET_NAME = /key|token|secret|pass|auth|credential/i;
const ORDINARY = /^(development|production|localhost|postgres(ql)?|password|testing|disabled|127\.0\.0\.1)$/i;
const SETTING_NAME = /(^|_)(name|env|environment|mode|module|package|level|region|locale|lang|tz|timezone|dir)$/i;
const LOCAL_URL = /^[a-z+]+:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/[a-z_-]{0,20}\d{0,2})*$/;

/** Replacing a value such as `1`, `test` or `shop_api` would garble code and output, and hide nothing. */
export function isWorthHiding([name, value]: Variable): boolean {
  if (ORDINARY.test(value)) return false;
  if (SECRET_NAME.test(name)) return value.length >= 6;
  const isSetting = LOCAL_URL.test(value) || (SETTING_NAME.test(name) && isWords(value));
  return value.length >= 8 && !isSetting;
}

function isWords(value: string): boolean {
  return value.split(/[_./: -]/).every((word) => /^([A-Z]?[a-z]{0,16}|[A-Z]{1,8})\d{0,2}$/.test(word));
}

/**
 * The values to hide, longest first, so that one that holds another is replaced whole. One that the base commit
 * holds is part of the code, unless its name says that it is a secret. The search is made once for a clone.
 */
export async function secretsAmong(variables: Variable[], clone: Clone, base: string): Promise<string[]> {
  const named = new Set(variables.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value));
  const values = [...new Set(variables.map(([, value]) => value))].sort((a, b) => b.length - a.length);
  const doubtful = values.filter((value) => !named.has(value));
  if (doubtful.length === 0) return values;
  const file = join(clone.gitDir, `committed-${digest(JSON.stringify([base, doubtful]), 12)}.json`);
  let committed = readRecord<string[]>(file);
  if (!committed) saveRecord(file, (committed = await textsIn(clone, base, doubtful)));
  return values.filter((value) => !committed.includes(value));
}

/** Those of the texts that a file of the commit holds. */
export async function textsIn(clone: Clone, commit: string, texts: string[]): Promise<string[]> {
  const lines = texts.filter((text) => !/[\n\r\0]/.test(text));
  if (lines.length === 0) return [];
  const found = await clone.grep(commit, ['-h', '-o', '-F'], lines);
  return lines.filter((text) => found.includes(text));
}

export function redact(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
}
