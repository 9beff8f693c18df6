import { hasEnded, type RunSummary, type RunView } from '../../domain/run/run-view';
import type { Server } from './server';

export interface News {
  kind: 'question' | 'delivered' | 'answered' | 'reviewed' | 'failed';
  runId: string;
  message: string;
}

/** Tells of each question once, and of the end of each run that it has seen at work. */
export class NewsDesk {
  private readonly told = new Set<string>();
  private readonly live = new Set<string>();

  constructor(private readonly server: Pick<Server, 'request'>) {}

  follow(runId: string): void {
    this.live.add(runId);
  }

  async check(runs: RunSummary[]): Promise<News[]> {
    const news: News[] = [];
    for (const { runId, title, status, branch } of runs) {
      if (!hasEnded(status)) {
        this.follow(runId);
      } else if (this.live.delete(runId) && !['cancelled', 'merged', 'closed'].includes(status)) {
        const kind = status === 'delivered' || status === 'answered' || status === 'reviewed' ? status : 'failed';
        const ending = {
          delivered: `is on ${branch}`,
          answered: 'has an answer',
          reviewed: 'is done',
          failed: 'failed',
        }[kind];
        news.push({ kind, runId, message: `“${title}” ${ending}.` });
      }
      if (status !== 'waiting' && status !== 'parked') continue;
      const { question } = await this.server.request<RunView>(`runs/${runId}`);
      if (!question || this.told.has(`${runId} ${question.id}`)) continue;
      this.told.add(`${runId} ${question.id}`);
      news.push({ kind: 'question', runId, message: `“${title}” asks: ${question.title}` });
    }
    return news;
  }
}

/** A notification turns `[text](command:…)` into a link that runs the command. */
export function withoutLinks(message: string): string {
  return message.replaceAll('](', '] (');
}
