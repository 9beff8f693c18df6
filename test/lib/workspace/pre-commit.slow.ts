import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { needs } from '../../support/needs';
import { writeFiles, type TestRepo } from '../../support/repo';
import { commitOf, folder, refusalOf, repoWith, shell, areaOf, workspaceOf } from './fixture';

/** A Python hook that upcases files. It builds its own wheel, so that no registry is needed. */
const HOOK = {
  '.pre-commit-hooks.yaml': '- { id: shout, name: shout, entry: shout, language: python, files: txt$ }\n',
  'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "shout"\nbackend-path = ["."]\n',
  'shout.py': `import pathlib, sys, zipfile
def main():
    for path in map(pathlib.Path, sys.argv[1:]):
        path.write_text(path.read_text().upper())
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(folder + "/shout-1-py3-none-any.whl", "w") as wheel:
        wheel.write("shout.py")
        wheel.writestr("shout-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shout\\nVersion: 1")
        wheel.writestr("shout-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("shout-1.dist-info/entry_points.txt", "[console_scripts]\\nshout = shout:main")
        wheel.writestr("shout-1.dist-info/RECORD", "")
    return "shout-1-py3-none-any.whl"
`,
};

function settingsFor(hooks: TestRepo): Record<string, string> {
  return { '.pre-commit-config.yaml': `repos:\n- { repo: '${hooks.dir}', rev: v1, hooks: [{ id: shout }] }\n` };
}

function hookRepo(): TestRepo {
  const hooks = repoWith(HOOK);
  hooks.git('tag', 'v1');
  return hooks;
}

needs('pre-commit', 'bwrap').test("the framework's hooks run, and only a commit fetches their tools", async () => {
  const repo = repoWith(settingsFor(hookRepo()));
  execFileSync('pre-commit', ['install'], { cwd: repo.dir, env: { ...process.env, PRE_COMMIT_HOME: folder() } });
  const area = await areaOf(repo.dir, { sandbox: { mode: 'required' } });
  const workspace = await workspaceOf(area, { commands: { setup: 'true' } });
  await shell(workspace, 'echo quiet > a.txt');
  expect(existsSync(join(workspace.scratchDir, 'pre-commit'))).toBe(false);

  expect(await refusalOf(workspace, true)).toMatch(/shout\.+Failed[^]*files were modified/);
  expect(String(await area.repository.readFile(await commitOf(workspace, 'Work', true), 'a.txt'))).toBe('QUIET\n');

  // A folder that only the workspace's settings name stays out of reach.
  writeFiles(workspace.dir, settingsFor(hookRepo()));
  expect(await refusalOf(workspace, true)).toMatch(/could not be installed[^]*does not appear to be a git repository/);
});

test('settings with no hook installed cost nothing', async () => {
  const workspace = await workspaceOf(await areaOf(repoWith(settingsFor(hookRepo())).dir));
  writeFiles(workspace.dir, { 'a.txt': 'quiet' });
  expect(await refusalOf(workspace, true)).toBeUndefined();
  expect(existsSync(join(workspace.scratchDir, 'pre-commit'))).toBe(false);
});
