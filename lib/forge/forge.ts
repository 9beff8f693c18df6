import { Gitea } from './gitea';
import { GitHub } from './github';
import type { Access, Forge } from './types';

export async function openForge(access: Access): Promise<Forge> {
  switch (access.address.type) {
    case 'github':
      return GitHub.open(access);
    case 'gitea':
      return new Gitea(access);
  }
}
