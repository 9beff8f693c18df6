import { Septet } from '../septet';
import type { Invocation } from './invocation';
import { progress } from './output';

export async function withSeptet<T>({ config }: Invocation, work: (septet: Septet) => Promise<T>): Promise<T> {
  const septet = new Septet({ config, progress, staysDown: true });
  try {
    return await work(septet);
  } finally {
    await septet.close();
  }
}
