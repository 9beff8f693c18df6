import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Clone } from '../../../lib/workspace/git/repository';
import { signCommit } from '../../../lib/workspace/git/signing';
import { needs } from '../../support/needs';
import { writeFiles } from '../../support/repo';
import { commitOf, folder, personHas, repoWith, shell, areaOf, workspaceOf } from './fixture';

needs('gpg', 'bwrap').test(
  "on a URL, commits are signed with the person's OpenPGP key, which no seat sees",
  async () => {
    // A socket's path must be short. The folder is on the PATH, so the sandbox shows what is in it.
    const tools = mkdtempSync(join(tmpdir(), 'gpg-'));
    const GNUPGHOME = mkdtempSync(join(tools, 'home-'));
    const run = (program: string, ...args: string[]): Buffer =>
      execFileSync(program, args, { env: { ...process.env, GNUPGHOME }, stdio: 'pipe' });
    try {
      run('gpg', '--batch', '--passphrase=', '--quick-generate-key', 'Ada <ada@example.com>', 'ed25519');
      writeFiles(tools, { shown: 'shown' });
      personHas('[commit]\ngpgsign\n[user]\nname = Ada\nemail = ada@example.com', {
        GNUPGHOME,
        PATH: `${process.env.PATH}:${tools}`,
      });
      const repo = repoWith({ 'a.txt': 'a' });
      const area = await areaOf(`file://${repo.dir}`, { sandbox: { mode: 'required' } });
      const workspace = await workspaceOf(area);
      expect(await shell(workspace, `echo b > a.txt; cat ${tools}/shown; ls -A ${GNUPGHOME}`)).toBe('shown');
      const commit = await commitOf(workspace);
      await area.repository.deliver('septet/run', commit);
      const signature = run('git', '-C', repo.dir, 'log', '-1', '--format=%H %G? %GS', 'septet/run');
      expect(String(signature)).toBe(`${commit} G Ada <ada@example.com>\n`);
    } finally {
      run('gpgconf', '--kill', 'all');
      rmSync(tools, { recursive: true, force: true });
    }
  },
);

needs('ssh-keygen', 'bwrap').test(
  'an SSH key that needs a passphrase stops the commit, and loses nothing',
  async () => {
    const tools = folder();
    const key = join(tools, 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', 'locked', '-a', '1', '-f', key]);
    writeFiles(tools, { signers: `ada ${readFileSync(`${key}.pub`, 'utf8')}` });
    personHas('[commit]\ngpgsign = true\n[gpg]\nformat = ssh', {
      PATH: `${process.env.PATH}:${tools}`,
      SSH_AUTH_SOCK: '',
    });
    const repo = repoWith({ 'a.txt': 'a' });
    repo.git('config', 'user.signingkey', `${key}.pub`);
    const area = await areaOf(repo.dir, { sandbox: { mode: 'required' } });
    const workspace = await workspaceOf(area);
    const looking = `echo b > a.txt; cd '${tools}'; grep -ls ed25519 *; grep -ls PRIVATE *`;
    expect(await shell(workspace, looking)).toBe('signers');

    const stop = { name: 'UsageError', message: expect.stringMatching(/cannot sign without a prompt[^]*passphrase/) };
    await expect(area.repository.checkSigning()).rejects.toMatchObject(stop);
    await expect(commitOf(workspace)).rejects.toMatchObject(stop);
    expect(await area.repository.listFiles(await workspace.snapshot('Needs no key'))).toEqual(['a.txt']);

    execFileSync('ssh-keygen', ['-q', '-p', '-P', 'locked', '-N', '', '-f', key]);
    await area.repository.deliver('septet/run', await commitOf(workspace));
    repo.git('-c', `gpg.ssh.allowedSignersFile=${tools}/signers`, 'verify-commit', 'septet/run');
    expect(repo.git('show', 'septet/run:a.txt')).toBe('b');
  },
);

test("gpg.program is the person's copy, and is ended if it waits", async () => {
  const repo = repoWith({ signer: '#!/bin/sh\nsleep 600\n' });
  repo.git('config', 'gpg.program', './signer');
  const { repository, base } = await areaOf(repo.dir);
  const commit = { tree: `${base}^{tree}`, parents: [], message: 'Work' };
  await expect(signCommit(repository as Clone, commit, 300)).rejects.toThrow('may be waiting for you');
});
