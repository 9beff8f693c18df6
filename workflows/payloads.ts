import { ApplicationFailure, defaultPayloadConverter, type PayloadConverter } from '@temporalio/workflow';

/**
 * The SDK fails a workflow's task, for good, on a signal that it cannot decode. Here the signal gets its refusal, and
 * the workflow's input and every result go through `decoded`.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<T>(payload: Parameters<PayloadConverter['fromPayload']>[0]): T {
    try {
      return defaultPayloadConverter.fromPayload(payload);
    } catch {
      return { unreadable: true } as T;
    }
  },
};

export function decoded<T extends object>(value: T, field: keyof T, what: string): T {
  if (value?.[field] !== undefined) return value;
  throw ApplicationFailure.nonRetryable(`${what} cannot be decoded.`);
}
