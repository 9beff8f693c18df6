// Why a Linux machine keeps bubblewrap from making namespaces, and what mends that.
import { readFileSync } from 'node:fs';
import { unlessFails } from '../../domain/errors';

/** How bubblewrap fails where it may make a user namespace, but has no rights in it. */
const WITHOUT_RIGHTS = /RTM_NEWADDR|setting up uid map: Permission denied/;

/** The commands are short, so that no terminal breaks one in two. */
const APPARMOR = `Ubuntu's AppArmor keeps user namespaces from it. To allow them to /usr/bin/bwrap alone, run:
sudo apt install bubblewrap apparmor-profiles
cd /usr/share/apparmor/extra-profiles
sudo cp bwrap-userns-restrict /etc/apparmor.d/
sudo apparmor_parser -r bwrap-userns-restrict`;

/** As on Ubuntu 24.04. */
export function appArmorRestricts(): boolean {
  return process.getuid?.() !== 0 && setting('kernel.apparmor_restrict_unprivileged_userns') === '1';
}

/** What to do, given what bubblewrap printed, or nothing if it is missing. */
export function bubblewrapCure(complaint?: string): string {
  if (appArmorRestricts() || WITHOUT_RIGHTS.test(complaint ?? '')) return APPARMOR;
  if (complaint === undefined) return 'Install bubblewrap: sudo apt install bubblewrap, or the like on your system.';
  const needed = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15_000 };
  const off = Object.entries(needed).find(([name]) => setting(name) === '0');
  if (off) return `User namespaces are off. Run:\nsudo sysctl -w ${off.join('=')}`;
  return 'It needs user namespaces. For a container, give Docker --security-opt with each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.';
}

function setting(name: string): string | undefined {
  return unlessFails(() => readFileSync(`/proc/sys/${name.replace('.', '/')}`, 'utf8').trim());
}
