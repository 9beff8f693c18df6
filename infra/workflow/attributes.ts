import type { Client, Connection } from '@temporalio/client';
import { ATTRIBUTES } from '../../domain/run/listing';

const TIMEOUT_MS = 3000;
/** Temporal's number for the type. */
const KEYWORD = 2;

/**
 * Whether the namespace has Septet's search attributes, which are added if Septet may. A workflow that sets one which is
 * missing never gets further. Only a query proves that they are there: Temporal Cloud lets no client list them.
 */
export async function hasAttributes(temporal: Client): Promise<boolean> {
  const works = (call: () => Promise<unknown>): Promise<boolean> =>
    temporal.withDeadline(Date.now() + TIMEOUT_MS, call).then(
      () => true,
      () => false,
    );
  const areKnown = (): Promise<boolean> =>
    works(() => temporal.workflow.count(ATTRIBUTES.map((name) => `${name} = 'none'`).join(' AND ')));
  if (await areKnown()) return true;
  const { operatorService } = temporal.connection as unknown as Pick<Connection, 'operatorService'>;
  const searchAttributes = Object.fromEntries(ATTRIBUTES.map((name) => [name, KEYWORD]));
  await works(() => operatorService.addSearchAttributes({ namespace: temporal.options.namespace, searchAttributes }));
  return areKnown();
}

export function howToAddAttributes(namespace: string): string {
  const flags = ATTRIBUTES.map((name) => `--name ${name} --type Keyword`).join(' ');
  return `temporal operator search-attribute create --namespace ${namespace} ${flags}`;
}
