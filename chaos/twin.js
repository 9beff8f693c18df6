// A second worker on the same home and queue, which the CLI would refuse. It drains when its stdin closes.
const [dist, servers] = process.argv.slice(2);
const { Home } = require(`${dist}/infra/home`);
const { WorkerGroup } = require(`${dist}/workers/worker-group`);

const started = WorkerGroup.start({ home: new Home(), env: process.env, servers: JSON.parse(servers) });
process.stdin.resume().on('end', async () => {
  await (await started).drain();
  process.exit();
});
