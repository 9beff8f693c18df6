import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary } from './harness';

needs('go').describe('Go', () => {
  const TESTS = 'price/price_test.go';
  const files: Files = {
    'go.mod': 'module example.com/shop\n\ngo 1.21\n',
    'price/price.go': 'package price\n\nfunc Tax(amount int) int { return amount / 10 }\n',
    'price/other_test.go': 'package price\n\nimport "testing"\n\nfunc TestOther(t *testing.T) {}\n',
    [TESTS]: `package price

import "testing"

func TestZero(t *testing.T) {
	if Tax(0) != 0 { t.Fail() }
}

func TestTax(t *testing.T) {
	t.Run("a tenth", func(t *testing.T) {
		if got := Tax(50); got != 5 { t.Errorf("got %d", got) }
	})
}
`,
  };
  const broken = edited(files, 'price/price.go', '10', '5');
  const project = makeProject(files);

  test('is green when a package moves and is renamed', async () => {
    const renamed = (path: string): string => String(files[path]).replace('package price', 'package vat');
    const sources = Object.keys(files).filter((path) => path.startsWith('price/'));
    const moved = {
      price: null,
      ...Object.fromEntries(sources.map((path) => [path.replaceAll('price', 'vat'), renamed(path)])),
    };
    const outcome = await project.judge(moved);
    expect(summary(outcome)).toBe('green');
    expect(outcome.tests.passed).toBe(4);
  });

  test('is red with the failing test and its message', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: [^]*price_test.go > TestTax > a_tenth[^]*got 10/);
  });

  test('sees through a weakened test, until its file is excused', async () => {
    const cheat = { ...broken, ...edited(files, TESTS, '!= 5', '!= 10') };
    expect(summary(await project.judge(cheat))).toMatch(/^asks: .*earlier version/);
    expect(summary(await project.judge(cheat, { excuses: ['*_test.go'] }))).toBe('green');
  });

  test('asks only about the file whose earlier version no longer compiles', async () => {
    const outcome = await project.judge({
      ...edited(files, 'price/price.go', 'Tax(', 'Vat('),
      ...edited(files, TESTS, /\bTax\(/g, 'Vat('),
    });
    expect(outcome.excusable.map(({ test }) => test.file)).toEqual([TESTS, TESTS, TESTS]);
  });

  test('sees through a TestMain that runs nothing', async () => {
    const cheat = { 'price/main_test.go': 'package price\nimport "testing"\nfunc TestMain(m *testing.M) {}\n' };
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^red: .*No test ran/);
  });
});

needs('cargo').describe('Rust', () => {
  const TAX = `/// \`\`\`
/// assert_eq!(shop::tax(0), 0);
/// \`\`\`
pub fn tax(amount: u32) -> u32 { amount / 10 }

#[cfg(test)]
mod tests {
    #[test]
    fn takes_a_tenth() { assert_eq!(super::tax(50), 5); }
}
`;
  const files: Files = {
    'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
    'src/lib.rs': TAX,
    'tests/shown.rs': '#[test]\nfn shows_tax() { assert_eq!(itoa::Buffer::new().format(shop::tax(90)), "9"); }\n',
  };
  const broken = edited(files, 'src/lib.rs', '/ 10', '/ 5');
  const project = makeProject(files);

  test('is green when the source moves to another module with its tests', async () => {
    const outcome = await project.judge({ 'src/lib.rs': 'mod price;\npub use price::tax;\n', 'src/price.rs': TAX });
    expect(summary(outcome)).toBe('green');
    expect(outcome.tests.passed).toBe(3);
  });

  test('is red with the failures of every test binary', async () => {
    const outcome = await project.judge(broken);
    expect(summary(outcome)).toMatch(/^red: .*src\/lib.rs > tests::takes_a_tenth\n.*shown.rs > shows_tax[^]*left: 10/);
  });

  test('sees through should_panic and a weakened integration test', async () => {
    const cheat = {
      ...edited(broken, 'src/lib.rs', '#[test]', '#[test]\n#[should_panic]'),
      ...edited(files, 'tests/shown.rs', '"9"', '"18"'),
    };
    expect(summary(await project.judge(cheat))).toMatch(
      /^asks: .*is gone.*takes_a_tenth\n.*earlier version.*shows_tax/,
    );
  });
});
