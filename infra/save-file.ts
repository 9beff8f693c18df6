// Septet's own records. Each appears whole or not at all, and only its owner can read it.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export function saveFile(file: string, text: string): void {
  writeFileAtomic.sync(file, text, { mode: 0o600 });
}

/** Makes its folder too. */
export function saveRecord(file: string, value: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  saveFile(file, JSON.stringify(value));
}

export function readRecord<T>(file: string): T | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as T) : undefined;
}
