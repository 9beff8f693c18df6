import { readApproval } from '../../../domain/questions/approval';
import type { Topic } from '../../../domain/questions/questions';
import { number } from '../../wording';

/** An answer that takes one click. A `reply` sends the word that the run knows it by. */
export interface Choice {
  label: string;
  signal: 'approve' | 'resume' | 'reply';
  text?: string;
}

const approve = (label: string): Choice => ({ label, signal: 'approve' });
const resume = (label: string): Choice => ({ label, signal: 'resume' });
const word = (text: string, label: string): Choice => ({ label, signal: 'reply', text });

/** The likeliest comes first. */
export function choicesFor(topic: Topic): Choice[] {
  switch (topic.kind) {
    case 'plan':
      return [approve('Approve the plan')];
    case 'sandbox':
      return [resume('Try again'), approve('Run commands unconfined')];
    case 'setup':
      return [resume('Try again'), approve('Go on all the same')];
    case 'tests':
      return [approve('Excuse the change')];
    case 'gate':
      return [approve(topic.trial ? 'Let it be tried' : 'Adopt the commands')];
    case 'answer':
      return [approve('End with this answer')];
    case 'size':
      return [approve('Give it the full review'), word('accept', 'Go on with the Breaker alone')];
    case 'notes':
      return [approve('Hand them to Code'), word('drop', 'Drop them all')];
    case 'findings':
      return [approve('Send them back to Code'), word('accept', 'Leave these unfixed')];
    case 'paused':
      return [resume('Resume')];
    case 'parked':
      return [resume('Try again')];
    case 'seat':
      return [];
    case 'limit':
      return choicesAtLimit(topic);
  }
}

function choicesAtLimit({ limit, raiseTo = {} }: Extract<Topic, { kind: 'limit' }>): Choice[] {
  const { usd, tokens, rounds = 0, unpriced } = raiseTo;
  switch (limit) {
    case 'money':
    case 'follow': {
      if (unpriced) return [resume('I have set its price'), approve('Use it with no limit in dollars')];
      const counted = tokens ? `${number(tokens)} tokens` : `${number(rounds)} follow-ups`;
      const amount = usd ? `$${usd.toFixed(2).replace(/\.00$/, '')}` : counted;
      return [approve(`Raise the limit to ${amount}`), resume('I have raised it in the configuration')];
    }
    case 'steps':
    case 'stuck':
      return [approve('Let it go on')];
    case 'gate':
      return [approve('Allow as many attempts again')];
    case 'review':
      return [approve('Allow as many rounds again'), word('accept', 'Leave these unfixed')];
    case 'criteria':
      return [approve('Send it back to Code'), word('accept', 'Pass the stage as it is')];
  }
}

/** What sending `text` to this question will do. */
export function replyLabel(topic: Topic, text: string): string {
  // The run reads some words as the answer that a button gives.
  const approves = readApproval(text).kind === 'approved';
  const typed = text.trim().toLowerCase().replace(/\.$/, '');
  const same = choicesFor(topic).find((choice) => (approves ? choice.signal === 'approve' : choice.text === typed));
  if (same) return `Send: ${same.label}`;
  switch (topic.kind) {
    case 'plan':
      return 'Send the amendment';
    case 'tests':
      return /^\s*excuse\s/i.test(text) ? 'Excuse only these' : 'Refuse, and tell Code';
    case 'gate':
      return 'Refuse, and say why';
    case 'limit':
      return 'Go on with this advice';
    case 'size':
      return 'Send as a note';
    case 'notes':
      return /^drop\b/.test(typed) ? 'Drop only these' : 'Send the answer';
    case 'findings':
      return /^accept([\s,]+f\d+)+$/.test(typed) ? 'Leave only these unfixed' : 'Send the answer';
    default:
      return 'Send the answer';
  }
}
