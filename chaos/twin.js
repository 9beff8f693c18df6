// A second worker on the same home and queue, which the CLI would refuse. It drains when its stdin closes.
const [dist, servers] = process.argv.slice(2);
const { Home } = require(`${dist}/infra/home`);
const { createGateway } = require(`${dist}/lib/gateway/gateway`);
const { WorkerGroup } = require(`${dist}/workers/worker-group`);

const home = new Home();
const started = WorkerGroup.start({
  home,
  env: process.env,
  gateway: createGateway(home),
  servers: JSON.parse(servers),
});
process.stdin.resume().on('end', async () => {
  await (await started).drain();
  process.exit();
});
