import type { Project } from '../project';

/** Popular packages whose module is not named after them. */
const MODULES: Record<string, string> = {
  pillow: 'pil',
  beautifulsoup4: 'bs4',
  'scikit-learn': 'sklearn',
  pyjwt: 'jwt',
  pyopenssl: 'openssl',
  pyzmq: 'zmq',
  attrs: 'attr',
};

const NOT_FOR_TESTS = /^(docs?|documentation|dev.*|lint.*|typ(es|ing)|mypy|release|build|bench.*|examples?)$/;

const wordsIn = (text: string): string[] => text.toLowerCase().split(/[^a-z\d]+/);

/** The extras whose packages the tests import, or whose lack they skip for. Tests that skip protect nothing. */
export async function extrasThatTestsNeed(
  project: Project,
  extras: Map<string, string[]>,
  chosen: string[],
): Promise<string[]> {
  const candidates = [...extras].filter(([name]) => !chosen.includes(name) && !NOT_FOR_TESTS.test(name));
  if (candidates.length === 0) return [];
  const lines = await project.grep('import|skip|find_spec|reason=', '*test*.py');
  const imported = [...lines.matchAll(/^\s*(?:from|import) (\w+)/gm)].map(([, module]) => module!.toLowerCase());
  const skippedFor = wordsIn((lines.match(/(skip|find_spec|import_module|reason=).*/gi) ?? []).join(' '));
  const mentioned = new Set([...imported, ...skippedFor]);
  const isNeeded = (name: string): boolean =>
    [MODULES[name] ?? name, name.replace(/^py(thon-)?|-(python|binary)$/, '')].some(
      (module) =>
        mentioned.has(module.replaceAll('-', '_')) || wordsIn(module).every((part) => skippedFor.includes(part)),
    );
  const namesIn = (specs: string[] = []): string[] => specs.map((spec) => /^[\w.-]*/.exec(spec)![0].toLowerCase());

  const installed = new Set(['pytest', ...chosen.flatMap((name) => namesIn(extras.get(name)))]);
  // The smallest extra that has a package, so that one such as `all` is taken only where it must be.
  return candidates
    .sort(([, a], [, b]) => a.length - b.length)
    .filter(([name, specs]) => {
      const fresh = namesIn(specs).filter(
        (each) => !installed.has(each) && !project.holds(each) && !project.holds(`src/${each}`),
      );
      const isNamed =
        !/^(all|full|extras?|optional)$/.test(name) &&
        new RegExp(`skip.*\\b(has_)?${name.replace(/\W/g, '.')}\\b`, 'i').test(lines);
      if (!fresh.some(isNeeded) && !(isNamed && fresh.length > 0)) return false;
      for (const each of fresh) installed.add(each);
      return true;
    })
    .map(([name]) => name);
}
