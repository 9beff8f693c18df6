import { SEATS } from '../domain/models/seats';

export { serveModels } from './model-server';
export { FILES, TASK } from './project';

/** A configuration file's contents. Each scripted model is a lab of its own, so full independence applies. */
export function configFor(baseUrl: string): object {
  const model = (seat: string): object => ({
    provider: 'script',
    model: seat,
    lab: `${seat}-lab`,
    price: { input: 0, output: 0 },
  });
  return {
    providers: { script: { api: 'chat', baseUrl } },
    models: Object.fromEntries(SEATS.map((seat) => [`scripted-${seat}`, model(seat)])),
    seats: Object.fromEntries(SEATS.map((seat) => [seat, `scripted-${seat}`])),
  };
}
