import { withHistory } from '../../infra/history';
import { makeRepo } from '../support/repo';

test('commits are compared and read from a server that sends them without their files, as forges do', async () => {
  const repo = makeRepo({ 'a.txt': '' });
  const [first, second, empty] = [repo.head(), repo.commit({ 'b.txt': '' }, 'Add b'), repo.commit({})];
  repo.git('config', 'uploadpack.allowFilter', 'true');
  await withHistory(`file://${repo.dir}`, async (history) => {
    expect([await history.sameFiles(first, second), await history.sameFiles(second, empty)]).toEqual([false, true]);
    expect(await history.messages(first, second)).toContain('Add b');
  });
});
