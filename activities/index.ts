import type { Env } from '../domain/config';
import type { Home } from '../infra/home';
import type { Store } from '../infra/store/store';

export function createActivities({ home }: { store: Store; home: Home; env: Env; configFile?: string }): object {
  return { homeId: async () => home.id };
}
