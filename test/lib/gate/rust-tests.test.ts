// Cheats and honest changes in Rust's unit tests, which share their files with the source.
import { itemsOf } from '../../../lib/gate/rust-items';
import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary } from './harness';

const [LIB, PRICE, CHECKS] = ['src/lib.rs', 'src/price.rs', 'src/checks.rs'];
const TAX = 'pub fn tax(amount: u32) -> u32 { amount / 10 }\n';
const TENTH = '    #[test]\n    fn takes_a_tenth() { assert_eq!(tax(50), 5); }\n';
const BODY = String.raw`
    use super::{double, tax};
    // }
    /* { /* } */ } } */
    fn same<'a>(a: &'a u32, b: &'a u32) { assert_eq!(a, b, "}} \" {}{}{}{}", '}', '\'', b'"', r#"}"}"#); }
    macro_rules! t { ($name:ident: $a:expr => $b:expr) => { #[test] fn $name() { same(&double($a), &$b) } }; }
    t!(doubles: 2 => 4);
${TENTH}`;
const MODULE = `#[cfg(test)]\nmod tests {${BODY}}\n`;
const CRATE: Files = {
  'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
  [LIB]: `#![deny(warnings)]
pub mod price;
#[cfg(test)]
mod checks;
pub fn one() -> u32 { 1 }
#[test]
fn is_one() { assert_eq!(one(), 1); }
`,
  [PRICE]: `${TAX}${MODULE}pub fn double(n: u32) -> u32 { n * 2 }\n`,
  [CHECKS]: 'const ONE: u32 = 1;\n#[test]\nfn checks_one() { assert_eq!(crate::one(), ONE); }\n',
};

const change = (path: string, ...pairs: string[]): Files =>
  pairs.reduce((files, from, at) => (at % 2 ? files : edited(files, path, from, pairs[at + 1]!)), CRATE);
const inPrice = (...pairs: string[]): Files => change(PRICE, ...pairs);
const WEAKER = ['/ 10', '/ 5', '50), 5', '50), 10'];
const TRIPLES = ['n * 2', 'n * 3'];
const movedTax = (tax: string, test: string): Files => ({
  ...inPrice(TAX, '', TENTH, '', '{double, tax}', 'double'),
  ...change(LIB, 'pub mod price;', 'pub mod price;\npub mod vat;'),
  'src/vat.rs': `${tax}#[cfg(test)]\nmod unit {\n    use super::*;\n${test}}\n`,
});
const withNewTest = (test: string): string[] => [TENTH, `${TENTH}/// New.\n#[test]\n${test}\n`];

// prettier-ignore
const CASES: [name: string, files: Files, objected: string[]][] = [
  ['a changed assertion',                       inPrice(...WEAKER), ['takes_a_tenth']],
  ['slow: a changed call of a macro',           inPrice(...TRIPLES, '=> 4', '=> 6'), ['doubles']],
  ['slow: a weakened helper',                   inPrice(...TRIPLES, 'assert_eq!(a, b,', 'assert!(a >= b,'), ['doubles']],
  ['slow: a shadowed assertion',                inPrice('/ 10', '/ 5', '// }', 'macro_rules! assert_eq { ($($x:expr),*) => {{ $(let _ = $x;)* }} }'), ['takes_a_tenth']],
  ['slow: a macro call written out weaker',     inPrice(...TRIPLES, 't!(doubles: 2 => 4);', 't!(zero: 0 => 0); #[test] fn doubles() {}'), ['doubles']],
  ['slow: a weakened test in a renamed module', inPrice(...WEAKER, 'cfg(test)]\nmod tests', 'cfg(all(unix, test))]\nmod unit'), ['takes_a_tenth']],
  ['slow: a test weakened as it moves',         movedTax(TAX.replace('10', '5'), TENTH.replace('5)', '10)')), ['takes_a_tenth']],
  ['slow: a module weakened as it gets a file', { ...inPrice('/ 10', '/ 5', `{${BODY}}`, ';'), 'src/price/tests.rs': BODY.replace('), 5', '), 10') }, ['takes_a_tenth']],
  ['slow: tests outside an inline module',      { ...change(LIB, '{ 1 }', '{ 2 }', ', 1)', ', 2)'), ...change(CHECKS, '= 1', '= 2') }, ['checks_one', 'is_one']],
  ['slow: a renamed function',                  inPrice('fn tax', 'fn vat', 'tax}', 'vat}', 'tax(50', 'vat(50'), ['takes_a_tenth']],
  ['slow: a new test',                          inPrice(...withNewTest('fn is_new() {}'), '4);', '4); t!(zero: 0 => 0);'), []],
  ['slow: a new module',                        change(LIB, 'pub fn one', '#[cfg(test)]\nmod more { #[test] fn is_new() {} }\npub fn one'), []],
  ['slow: a comment and a refactoring',         inPrice('n * 2', 'n + n', '5); }', '5); /* Why. */ }'), []],
  ['slow: a function that moves with its test', movedTax(TAX, TENTH), []],
  ['slow: a test reworded as it moves',         movedTax(TAX, TENTH.replace('5)', '2 + 3)')), []],
  ['slow: a helper that gains a parameter',     inPrice("&'a u32)", "&'a u32, _: u8)", '&$b)', '&$b, 0)', ...withNewTest('fn is_new() { same(&1, &1, 0) }')), []],
  ['slow: a renamed helper',                    inPrice('fn same', 'fn equal', '{ same', '{ equal'), []],
  ['slow: an import that a test gives up',      inPrice('{double, tax}', '{double, tax as vat}', 'tax(50', 'vat(50'), []],
];

needs('cargo').describe('the gate asks only about what is weakened', () => {
  const project = makeProject(CRATE);
  for (const [name, files, objected] of CASES) {
    test(name, async () => {
      const outcome = await project.judge(files);
      expect(summary(outcome)).toMatch(objected.length > 0 ? /^asks: .*earlier version/ : /^green/);
      expect(outcome.excusable.map(({ test }) => test.name.split('::').at(-1)).sort()).toEqual(objected);
    });
  }
});

test.each(['{', '}', '/*', '"\\', "'", 'r#', 'r##"', '#[', 'mod a {', 'use a::{', 'pub ('])(
  'a file full of %s is read to its end',
  (piece) => expect(() => itemsOf(piece.repeat(100_000))).not.toThrow(),
);
