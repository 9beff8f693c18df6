import { constants, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { unlessFails } from '../../domain/errors';
import { words } from '../../domain/text/text';
import { canAccess } from '../../infra/path-search';
import { withoutPasswords } from './environment';

/** Where package managers keep the person's choice of registry, proxy and toolchain, relative to the home. */
const IN_HOME = words(`
  .npmrc .yarnrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/go/env .cargo/config.toml
  .m2/settings.xml .m2/toolchains.xml .tool-versions .config/mise/config.toml`);
const IN_SYSTEM = ['/etc/npmrc', '/etc/pip.conf', '/etc/maven/settings.xml'];

/** Yarn 1 puts only a space between a name and its quoted value. */
const SECRET_LINE =
  /^.*(_auth|token|password|secret|authident|apikey|(?<![a-z])key)\w*["']?([ \t]*[=:][ \t]*|[ \t]+(?="))(?![ \t]|"?\$\{).*$/gim;
const SECRET_ELEMENT = /<(password|passphrase|httpHeaders)>(?!\$\{env\.)[^]*?<\/\1>/g;
const CERTIFICATE = /^\s*(?:cafile|cainfo|cert|httpsCaFilePath)\s*[=: ]\s*"?(\/[^"\r\n]+)/gm;

/** A credential that only names a variable stays, so that the operator can supply it to `setup` alone. */
function withoutCredentials(path: string, text: string): string {
  const settings = path.endsWith('mise/config.toml') ? miseTools(text) : text;
  return withoutPasswords(settings).replace(path.endsWith('.xml') ? SECRET_ELEMENT : SECRET_LINE, '');
}

/** People keep their shell's secrets in that file's other tables, under any name. */
function miseTools(text: string): string {
  const { tools, settings, alias, tool_alias, plugins } = unlessFails(() => parse(text)) ?? {};
  return stringify({ tools, settings, alias, tool_alias, plugins });
}

export function certificatesNamedIn(settings: string): string[] {
  return [...settings.matchAll(CERTIFICATE)].flatMap(([, path]) => path ?? []);
}

/** The package managers' settings as commands may see them, by path. */
export function publicSettings(): Map<string, string> {
  const home = homedir();
  const paths = [...IN_HOME.map((path) => join(home, path)), ...IN_SYSTEM];
  const files = paths.filter((path) => canAccess(path, constants.R_OK) && statSync(path).isFile());
  const settings = new Map(files.map((path) => [path, withoutCredentials(path, readFileSync(path, 'utf8'))]));
  // Cargo reads the folders above the project, whatever CARGO_HOME is.
  const cargo = settings.get(join(home, '.cargo/config.toml'));
  if (cargo !== undefined) settings.set('/.cargo/config.toml', cargo);
  return settings;
}
