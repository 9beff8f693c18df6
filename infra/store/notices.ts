import type { RunEvent } from '../../domain/run/journal';
import type { Query } from './database';

/** For so long a notice may still be sent, and no other with its key is posted. */
export const NOTICE_LIFE_MS = 3_600_000;

/** It is about a run, or else about the fleet with this queue. */
export interface Notice {
  key: string;
  runId?: string | null;
  queue?: string;
  event: string;
  message: string;
}

export function noticeOf(event: RunEvent): Pick<Notice, 'event' | 'message'> | undefined {
  if (event.type === 'asked') return { event: 'question', message: event.question.title };
  if (event.type !== 'ended') return undefined;
  const { status, branch } = event;
  return { event: status, message: branch ? `${status}, on the branch ${branch}` : status };
}

/** What `notify` is to tell. A notice is stored with its cause, so no crash loses it, and one worker alone takes it. */
export class Notices {
  constructor(private readonly query: Query) {}

  async post({ key, runId, queue, event, message }: Notice): Promise<void> {
    await this.query(
      `insert into septet.notices (key, run_id, queue, event, message) values ($1, $2, $3, $4, $5)
       on conflict do nothing`,
      [key, runId, queue, event, message.replaceAll('\0', '')],
    );
  }

  /** Those of one run, or of a host's runs and its queue, that are neither sent nor passed over by this host. */
  due(host: string, of: { runId?: string; queue?: string }): Promise<Notice[]> {
    return this.query<Notice>(
      `select key, notices.run_id as "runId", event, message
       from septet.notices left join septet.runs on id = notices.run_id left join septet.places on places.run_id = id
       where not sent and $1 <> all(passed_by) and (id = $2 or $3 in (notices.queue, places.queue) or $2 is null and host = $1)
       order by at`,
      [host, of.runId, of.queue],
    );
  }

  /** True for the one caller that is to send it. */
  async take(key: string): Promise<boolean> {
    const sql = 'update septet.notices set sent = true where key = $1 and not sent returning key';
    return (await this.query(sql, [key])).length > 0;
  }

  /** Leaves it to a host that has a command to send it with. */
  async passOver(key: string, host: string): Promise<void> {
    await this.query('update septet.notices set passed_by = passed_by || $2::text where key = $1', [key, host]);
  }

  async expire(): Promise<void> {
    await this.query(`delete from septet.notices where at < now() - $1 * interval '1 ms'`, [NOTICE_LIFE_MS]);
  }
}
