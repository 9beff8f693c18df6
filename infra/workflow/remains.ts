import type { Client } from '@temporalio/client';
import { signalKey } from '../../domain/questions/receipts';
import { isSignal, type RunOptions, type SignalName } from '../../domain/questions/signals';

/** What a closed execution knew, and the journal may not. */
export interface Remains {
  /** The reason given for its termination, or the message of its failure. */
  lastWords?: string;
  cancelRequested: boolean;
  options: RunOptions;
  signals: { key: string; name: SignalName; nth: number; args: unknown[]; at: number; identity?: string | null }[];
}

export async function readRemains(temporal: Client, runId: string, execution: string): Promise<Remains> {
  const events = (await temporal.workflow.getHandle(runId, execution).fetchHistory()).events ?? [];
  const { payloadConverter } = temporal.options.loadedDataConverter;
  const decode = (payload: Parameters<typeof payloadConverter.fromPayload>[0]): unknown => {
    try {
      return payloadConverter.fromPayload(payload);
    } catch {
      return { unreadable: true };
    }
  };
  const started = events[0]?.workflowExecutionStartedEventAttributes;
  const [input, carried] = (started?.input?.payloads ?? []).map(decode) as [RunOptions?, Carried?];

  const signals: Remains['signals'] = [];
  const received = { approve: 0, reply: 0, pause: 0, resume: 0 };
  for (const { workflowExecutionSignaledEventAttributes: signal, eventTime } of events) {
    const name = signal?.signalName;
    if (!signal || !isSignal(name)) continue;
    const nth = ++received[name];
    const numbered = `signal${(carried?.inbox?.signals ?? 0) + signals.length + 1}`;
    signals.push({
      key: started?.memo?.fields?.version ? signalKey(execution, { name, nth }) : numbered,
      name,
      nth,
      args: (signal.input?.payloads ?? []).map(decode),
      at: Number(eventTime?.seconds) * 1000 + (eventTime?.nanos ?? 0) / 1e6,
      identity: signal.identity,
    });
  }
  const last = events.at(-1);
  return {
    lastWords:
      last?.workflowExecutionTerminatedEventAttributes?.reason ??
      last?.workflowExecutionFailedEventAttributes?.failure?.message ??
      undefined,
    cancelRequested:
      (input as { cancel?: boolean } | undefined)?.cancel === true ||
      events.some((event) => event.workflowExecutionCancelRequestedEventAttributes),
    options: { kind: input?.kind, approvedBy: input?.approvedBy, solo: input?.solo },
    signals,
  };
}

/** Version 0.1.0 set no memo, numbered a run's signals from its start, and passed the count on in a second argument. */
type Carried = { inbox?: { signals?: number } };
