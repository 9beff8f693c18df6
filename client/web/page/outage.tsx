import type { JSX } from 'preact';
import type { Outage } from '../../../domain/run/run-view';
import { capitalized } from './format';

export function OutageText({ outage: { message, nextTry } }: { outage: Outage }): JSX.Element {
  const time = new Date(nextTry);
  return (
    <span>
      {capitalized(message).replace(/[^.]$/, '$&.')}{' '}
      {+time > Date.now() ? `Next try at ${time.toLocaleTimeString()}.` : 'It is being tried again.'}
    </span>
  );
}
