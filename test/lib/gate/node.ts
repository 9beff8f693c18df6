import type { Files } from '../../support/repo';
import { edited } from './harness';

export const SOURCE = { 'src/sum.js': 'exports.sum = (a, b) => a + b;\n' };
export const broken = edited(SOURCE, 'src/sum.js', '+', '*');
export const manifest = (test: string, devDependencies: object, more = {}): Files => ({
  'package.json': JSON.stringify({ name: 'sum', private: true, scripts: { test }, devDependencies, ...more }),
});
