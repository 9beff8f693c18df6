import { defaultPayloadConverter, type PayloadConverter } from '@temporalio/workflow';

/** The SDK fails a workflow's task, for good, on a signal that it cannot decode. Here the inbox gets to refuse it. */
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
