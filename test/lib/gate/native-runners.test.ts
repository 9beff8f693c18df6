import { goTestFinder } from '../../../lib/gate/runners/go';
import { needs } from '../../support/needs';
import { reportedIn } from './reported';

needs('cmake', 'make').describe('CTest', () => {
  const reported = reportedIn(
    {
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(shop NONE)
enable_testing()
add_test(NAME adds COMMAND true)
add_test(NAME rounds COMMAND sh -c "echo off by one; exit 1")
add_test(NAME unbuilt COMMAND nonesuch)
add_test(NAME later COMMAND sh -c "exit 77")
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
`,
    },
    'cmake -B build',
  );

  test.each(['cd build && ctest -j2', 'make -C build test'])('%s reports each test', async (command) => {
    const { results, tests } = await reported(command);
    expect(results).toEqual(['failed rounds', 'failed unbuilt', 'passed adds', 'skipped later']);
    expect(tests.find(({ id }) => id === 'rounds')?.message).toBe('off by one\n');
  });

  test('the log of an earlier run is not believed', async () => {
    await reported('make -C build test');
    expect(await reported('true')).toMatchObject({ perTest: false });
  });
});

test('a Go test’s file is found by its module, wherever that lies', () => {
  const fileOf = goTestFinder(
    new Map([
      ['backend/go.mod', 'module example.com/api/v2\n'],
      ['backend/price/price_test.go', 'func TestTax(t *testing.T) {}'],
      ['tools/go.mod', 'module "example.com/cli"\n'],
      ['tools/price/price_test.go', 'func TestTax(t *testing.T) {}'],
    ]),
  );
  expect(fileOf('example.com/api/v2/price', 'TestTax')).toBe('backend/price/price_test.go');
  expect(fileOf('example.com/cli/price', 'TestTax')).toBe('tools/price/price_test.go');
});

needs('cargo').describe('crates in a subfolder', () => {
  const crate = (folder: string, name: string): Record<string, string> => ({
    [`rust/${folder}/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\n[lib]\ntest = false\n`,
    [`rust/${folder}/src/lib.rs`]: folder === 'a' ? '//! ```\n//! assert!(true);\n//! ```\n' : '',
    [`rust/${folder}/tests/it.rs`]: '#[test]\nfn works() {}\n',
  });
  const reported = reportedIn({
    'rust/Cargo.toml': '[workspace]\nmembers = ["a", "b"]\n',
    ...crate('a', 'shop-core'),
    ...crate('b', 'shop-cli'),
  });

  test.each(['cargo test', 'cargo test --verbose', 'CARGO_TERM_QUIET=true cargo test'])(
    'have their own files under %s',
    async (command) => {
      expect((await reported(`cd rust && ${command} --workspace`)).results).toEqual([
        'passed rust/a/src/lib.rs > crate (example)',
        'passed rust/a/tests/it.rs > works',
        'passed rust/b/tests/it.rs > works',
      ]);
    },
  );

  test('the word test among the arguments of another subcommand is left alone', async () => {
    const xtask = `printf '#!/bin/sh\\necho "$@" >said\\n' >cargo-xtask && chmod +x cargo-xtask`;
    const { failure, perTest } = await reported(
      `${xtask} && PATH=$PATH:$PWD cargo xtask test && grep -x 'xtask test' said`,
    );
    expect([failure, perTest]).toEqual([undefined, false]);
  });
});
