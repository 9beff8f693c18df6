import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { needs } from '../support/needs';
import { writeFiles } from '../support/repo';
import { useRig } from '../support/runs';

const rig = useRig();

needs('ssh-keygen').test(
  'a signer that fails stops the run, before any model and later, and loses nothing',
  async () => {
    const dir = dirname(rig.now.stack.home.dir);
    const [key, aside] = [join(dir, 'key'), join(dir, 'aside')];
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', aside]);
    writeFiles(dir, {
      gitconfig: `[commit]\ngpgsign = true\n[gpg]\nformat = ssh\n[user]\nsigningkey = ${key}\n`,
      signers: `ada ${readFileSync(`${aside}.pub`, 'utf8')}`,
    });
    // The worker is there before the shell that has these settings.
    await rig.now.stack.septet(['up']);
    const run = await rig.start({ env: { GIT_CONFIG_GLOBAL: join(dir, 'gitconfig') }, approvePlan: false });
    const stop = { kind: 'parked', body: expect.stringContaining('cannot sign') };
    expect(await run.question()).toMatchObject(stop);
    expect(run.team.of('architect')).toEqual([]);
    renameSync(aside, key);
    await run.septet.resume(run.runId);

    const { id } = await run.question();
    renameSync(key, aside);
    await run.septet.approve(run.runId, { question: id });
    expect(await run.question()).toMatchObject(stop);
    const asked = run.team.of('code').length;
    renameSync(aside, key);
    await run.septet.resume(run.runId);

    const { gates } = await run.delivered();
    expect(run.team.of('code')).toHaveLength(asked);
    const branch = `septet/${run.runId}`;
    expect(run.repo.git('rev-parse', branch)).toBe(gates.at(-1)!.commit);
    run.repo.git('-c', `gpg.ssh.allowedSignersFile=${join(dir, 'signers')}`, 'verify-commit', branch);
  },
);
