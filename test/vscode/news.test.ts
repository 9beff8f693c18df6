import type { RunStatus, RunSummary } from '../../domain/run/run-view';
import { NewsDesk, withoutLinks } from '../../vscode/src/news';

function summary(status: RunStatus): RunSummary {
  const createdAt = '2026-01-01T00:00:00Z';
  return {
    runId: 'r1',
    title: 'Add CSV',
    repo: '/shop',
    status,
    phase: 'plan',
    createdAt,
    usd: 0,
    branch: 'septet/r1',
  };
}

function deskAsking(question: { id: string; title: string }): NewsDesk {
  return new NewsDesk({ request: async <T>() => ({ question }) as T });
}

test('each question is told once, even when one follows another between two checks', async () => {
  const question = { id: 'q1', title: 'Approve the plan?' };
  const desk = deskAsking(question);

  expect(await desk.check([summary('running')])).toEqual([]);
  expect(await desk.check([summary('waiting')])).toEqual([
    { kind: 'question', runId: 'r1', message: '“Add CSV” asks: Approve the plan?' },
  ]);
  expect(await desk.check([summary('waiting')])).toEqual([]);
  question.id = 'q2';
  expect(await desk.check([summary('parked')])).toHaveLength(1);
});

test('the end of a run is told once, and only of a run that was seen at work', async () => {
  const desk = deskAsking({ id: 'q1', title: '' });
  expect(await desk.check([summary('delivered')])).toEqual([]);

  await desk.check([summary('running')]);
  expect(await desk.check([summary('delivered')])).toEqual([
    { kind: 'delivered', runId: 'r1', message: '“Add CSV” is on septet/r1.' },
  ]);
  expect(await desk.check([summary('delivered')])).toEqual([]);
});

test('an answer is told as one, and not as a failure', async () => {
  const desk = deskAsking({ id: 'q1', title: '' });
  desk.follow('r1');
  expect(await desk.check([summary('answered')])).toEqual([
    { kind: 'answered', runId: 'r1', message: '“Add CSV” has an answer.' },
  ]);
});

test('a title cannot put a command link in a notification', () => {
  expect(withoutLinks('[Approve](command:workbench.action.quit)')).toBe('[Approve] (command:workbench.action.quit)');
});
