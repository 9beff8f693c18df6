// What an operator can do to the servers behind a run's back.
import { randomUUID } from 'node:crypto';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { Database } from '../../infra/store/database';
import { until } from './until';

export interface Backup {
  restore(): Promise<void>;
}

const OF_RUNS = `select table_name from information_schema.columns where table_schema = 'septet' and column_name = 'run_id'`;

/** One run's rows at one moment. Restoring them is to that run what restoring a dump is, and spares the others. */
export async function backUp(url: string, runId: string): Promise<Backup> {
  const using = async <T>(work: (database: Database) => Promise<T>): Promise<T> => {
    const database = new Database(url);
    return work(database).finally(() => database.close());
  };
  const rowsOf = (table: string) =>
    `(select coalesce(json_agg(t), '[]')::text from septet.${table} t where ${table === 'runs' ? 'id' : 'run_id'} = $1) as ${table}`;
  const tables = ['runs', ...(await using(({ query }) => query(OF_RUNS))).map((row) => row.table_name)];
  const [dump] = await using(({ query }) =>
    query(`select ${tables.map(rowsOf)}, (select last_value from septet.epochs) as epoch`, [runId]),
  );
  return {
    restore: () =>
      using((database) =>
        database.transaction(async (query) => {
          await query('delete from septet.runs where id = $1', [runId]);
          await query(`select setval('septet.epochs', $1)`, [dump.epoch]);
          for (const table of tables) {
            const rows = `json_populate_recordset(null::septet.${table}, $1)`;
            await query(`insert into septet.${table} overriding system value select * from ${rows}`, [dump[table]]);
          }
        }),
      ),
  };
}

type Point = Awaited<ReturnType<typeof pointOf>>;

/** One of the workflow's finished tasks, to be reset to: from 0 for the first, to 1 for the latest. */
export async function pointOf(handle: WorkflowHandle, place = 1) {
  await until(async () => !(await handle.describe()).raw.pendingWorkflowTask);
  const { runId } = await handle.describe();
  const { events } = await handle.client.getHandle(handle.workflowId, runId).fetchHistory();
  const tasks = events.filter((event) => event.workflowTaskCompletedEventAttributes);
  return { runId, eventId: tasks[Math.round(place * (tasks.length - 1))].eventId };
}

/** As `temporal workflow reset` does, sending the later signals again unless told not to. */
export async function resetWorkflow(temporal: Client, workflowId: string, point: Point, { signals = true } = {}) {
  await temporal.workflowService.resetWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowExecution: { workflowId, runId: point.runId },
    workflowTaskFinishEventId: point.eventId,
    resetReapplyExcludeTypes: signals ? [] : [1],
    requestId: randomUUID(),
    reason: 'A test',
  });
}
