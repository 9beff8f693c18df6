import type { ActivityInterceptorsFactory } from '@temporalio/worker';

const HEARTBEATS_PER_SECOND = 60;
const LONGEST_GAP_MS = 2500;

/**
 * Thins out heartbeats while many activities run. Each is a write on the server, and hundreds a second leave the
 * development server no time to start tasks. The SDK's own throttle is fixed, and would slow a lone run's cancel too.
 */
export function thinHeartbeats(): ActivityInterceptorsFactory {
  let running = 0;
  return (context) => {
    const { heartbeat, info } = context;
    const longestGap = Math.min(LONGEST_GAP_MS, (info.heartbeatTimeoutMs || Infinity) / 4);
    let last = performance.now();
    Object.assign(context, {
      heartbeat(details?: unknown): void {
        if (performance.now() - last < Math.min(longestGap, (running * 1000) / HEARTBEATS_PER_SECOND)) return;
        last = performance.now();
        heartbeat(details);
      },
    });
    return {
      inbound: {
        execute(input, next) {
          running++;
          return next(input).finally(() => running--);
        },
      },
    };
  };
}
