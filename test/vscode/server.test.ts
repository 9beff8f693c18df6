import { builtFile } from '../../infra/stack/build';
import { Server } from '../../vscode/src/server';
import { makeRepo } from '../support/repo';
import { createHome } from '../support/stack';

const home = createHome();
const programs = makeRepo({
  'my septet': `#!/bin/sh\nSEPTET_HOME='${home.home.dir}' exec '${process.execPath}' '${builtFile('client/cli/main.js')}' "$@"\n`,
  broken: '#!/bin/sh\necho "septet: the home cannot be written" >&2\nexit 2\n',
});
let program: string;
const server = new Server(() => ({ program: `${programs.dir}/${program}`, log: () => undefined }));

afterEach(() => server.dispose());
afterAll(async () => {
  await home.stop();
  programs.remove();
});

test('it starts one septet web, and passes its refusals on', async () => {
  program = 'my septet';
  const [first, second] = await Promise.all([server.url(), server.url()]);

  expect(first.href).toBe(second.href);
  await expect(server.request('runs', { task: '', repo: '.' })).rejects.toThrow('The task is empty');
});

test('a program that is missing or fails says why, and the next use tries again', async () => {
  program = 'missing';
  await expect(server.url()).rejects.toThrow('Install it, or set septet.path');
  program = 'broken';
  await expect(server.url()).rejects.toThrow('the home cannot be written');
  expect(server.isUp).toBe(false);
});
