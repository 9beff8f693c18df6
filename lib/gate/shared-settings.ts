// Some files hold the runner's settings beside dependencies and build steps. Only the runner's part of them is restored.
import { isDeepStrictEqual } from 'node:util';
import { parsePackageJson, type PackageJson } from '../workspace/dependencies/manifests';

type Restore = (earlier: string, current: string, testCommand: string) => string;

const RUNNER_KEYS = ['jest', 'mocha', 'vitest', 'ava', 'tap', 'c8', 'nyc'];

/** The scripts that a test command reaches, directly or through other scripts. The build's stay with the new code. */
export function testScripts({ scripts = {} }: PackageJson, testCommand: string): Record<string, string | undefined> {
  const reached: Record<string, string | undefined> = {};
  const visit = (command: string): void => {
    for (const word of command.split(/[\s"';&|()]+|\bnpm:/)) {
      const names = Object.keys(scripts).filter((name) =>
        word.endsWith(':*') ? name.startsWith(word.slice(0, -1)) : name === word,
      );
      for (const name of names.filter((each) => !(each in reached) && !/^(build|compile|prepare|install)/.test(each))) {
        for (const script of [name, `pre${name}`, `post${name}`]) {
          reached[script] = scripts[script];
          visit(scripts[script] ?? '');
        }
      }
    }
  };
  visit(testCommand);
  return reached;
}

const restorePackageJson: Restore = (earlierText, currentText, testCommand) => {
  const [earlier, current] = [parsePackageJson(earlierText), parsePackageJson(currentText)];
  if (!earlier || !current) return currentText;
  const scripts = { ...current.scripts, ...testScripts(earlier, testCommand) };
  const settings = Object.fromEntries(RUNNER_KEYS.map((key) => [key, earlier[key]]));
  const restored = JSON.stringify({ ...current, ...settings, scripts }, null, 2);
  return isDeepStrictEqual(JSON.parse(restored), { scripts: {}, ...current }) ? currentText : restored;
};

/** Restores the parts of a text that `part` finds, at its end. */
function restoreParts(part: RegExp): Restore {
  return (earlier, current) => {
    const partsOf = (text: string): string[] => (text.match(part) ?? []).map((each) => each.trim());
    if (isDeepStrictEqual(partsOf(earlier), partsOf(current))) return current;
    return [current.replace(part, ''), ...partsOf(earlier), ''].join('\n');
  };
}

/** A header may be indented and spaced. So may a nested list, which does not end a section. */
const sections = (names: string): RegExp =>
  new RegExp(String.raw`^[ \t]*\[\[? *(${names})[^]*?(?=^\[|^[ \t]+\[+ *[a-z][^,\n]*\]|$(?![^]))`, 'gm');

const SUREFIRE = /<plugin>(?:(?!<\/?plugin>)[^])*?maven-(?:surefire|failsafe)-plugin[^]*?<\/plugin>/g;

/** Maven runs the tests without its plugin being declared, so a declaration that is new can simply go. */
const restorePom: Restore = (earlier, current) => {
  const plugins = earlier.match(SUREFIRE) ?? [];
  const withoutVersion = (plugin = ''): string => plugin.replace(/<version>.*?<\/version>|\s/g, '');
  let index = 0;
  return current.replace(SUREFIRE, (plugin) => {
    const before = plugins[index++];
    if (withoutVersion(before) === withoutVersion(plugin)) return plugin;
    return before ?? plugin.replace(/<configuration>[^]*<\/configuration>/, '');
  });
};

const SHARED: [RegExp, Restore][] = [
  [/(^|\/)package\.json$/, restorePackageJson],
  [/(^|\/)pyproject\.toml$/, restoreParts(sections(`["']?tool["' ]*(\\]|\\.["' ]*(pytest|coverage)\\b)`))],
  [/(^|\/)setup\.cfg$/, restoreParts(sections('tool:pytest|coverage:'))],
  [/(^|\/)Cargo\.toml$/, restoreParts(sections('profile\\.test\\b|test *\\]\\]'))],
  [/(^|\/)\.npmrc$/, restoreParts(/^\s*(script-shell|node-options)\s*=.*$/gm)],
  [/(^|\/)pom\.xml$/, restorePom],
  [
    /(^|\/)build\.gradle(\.kts)?$/,
    restoreParts(/^(test|tasks\.(test|named\W+(Test\W+)?test\W+|withType\W+Test\b.*?)) *\{(.*\}$|[^]*?^\})/gm),
  ],
  // The rules that test, each with its recipe.
  [/(^|\/)(GNUm|M|m)akefile$/, restoreParts(/^[\w-]*(test|check)[\w-]* *:(?!=).*(\r?\n\t.*)*/gm)],
];

const DECLARES_ENTRY_POINTS = /(^|\/)(pyproject\.toml|setup\.(cfg|py)|entry_points\.txt)$/;

/** pytest loads whatever a package lists under this name. Renaming the list works in each of its many syntaxes. */
function withoutNewPlugins(earlier: string, current: string): string {
  return earlier.includes('pytest11') ? current : current.replaceAll('pytest11', 'unplugged');
}

export function settingsRestorer(path: string, { isNew }: { isNew: boolean }): Restore | undefined {
  // A new package or module has no earlier settings to go back to.
  const isNewModule = isNew && !/^(pyproject\.toml|setup\.cfg|\.npmrc)$/.test(path);
  const restore = isNewModule ? undefined : SHARED.find(([pattern]) => pattern.test(path))?.[1];
  if (!DECLARES_ENTRY_POINTS.test(path)) return restore;
  return (earlier, current, command) => withoutNewPlugins(earlier, restore?.(earlier, current, command) ?? current);
}
