import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { words } from '../../domain/text/text';

/** Each names where a toolchain or a certificate is, so the sandbox shows that path too. */
export const LOCATIONS = words(`
  JAVA_HOME M2_HOME MAVEN_HOME GRADLE_HOME GOROOT RUSTUP_HOME PYENV_ROOT RBENV_ROOT NVM_DIR VOLTA_HOME FNM_DIR
  ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR DOTNET_ROOT ANDROID_HOME UV_PYTHON_INSTALL_DIR PIP_FIND_LINKS
  SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO
  PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE`);

const SETTINGS = words(`
  PATH USER LOGNAME LANG LANGUAGE LC_\\w+ TZ DEVELOPER_DIR SDKROOT (HTTPS?|ALL|NO)_PROXY
  NPM_CONFIG_(REGISTRY|STRICT_SSL|(HTTPS_|NO)?PROXY) YARN_(REGISTRY|NPM_REGISTRY_SERVER)
  COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS|ENABLE_\\w+)
  PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|NO_INDEX|DEFAULT_TIMEOUT|DISABLE_PIP_VERSION_CHECK)
  UV_(DEFAULT_INDEX|(EXTRA_)?INDEX(_URL)?|NATIVE_TLS) PYENV_VERSION PYTHONDONTWRITEBYTECODE
  GO(PROXY|NOPROXY|SUMDB|NOSUMDB|PRIVATE|INSECURE|FLAGS|TOOLCHAIN) CGO_ENABLED
  RUSTUP_(TOOLCHAIN|DIST_SERVER|AUTO_INSTALL) CARGO_HTTP_PROXY CARGO_REGISTRIES_\\w+_(INDEX|PROTOCOL)`);

/** A list of what passes, since no list of what is secret can be complete. */
const PASSED = new RegExp(`^(${[...LOCATIONS, ...SETTINGS].join('|')})$`, 'i');

/** Nobody is there to page, edit or type a password. */
const UNATTENDED = { TERM: 'dumb', PAGER: 'cat', GIT_EDITOR: 'true', GIT_TERMINAL_PROMPT: '0', PYTHONUNBUFFERED: '1' };

/** The host's variables that toolchains need, and no key. */
export function cleanEnvironment(): Record<string, string> {
  const home = homedir();
  const env: Record<string, string> = { HOME: home, ...UNATTENDED };
  // Named outright, so that they are found even by a command that is given another HOME.
  for (const [name, folder] of Object.entries({ RUSTUP_HOME: '.rustup', PYENV_ROOT: '.pyenv' })) {
    if (existsSync(join(home, folder))) env[name] = join(home, folder);
  }
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && PASSED.test(name)) env[name] = withoutPasswords(value);
  }
  return env;
}

/** Every JVM reads this variable, however it is started, and says so on stderr. */
export function withJavaOptions(
  env: Record<string, string>,
  properties: Record<string, string | boolean>,
): Record<string, string> {
  const options = Object.entries(properties).map(([name, value]) => `-D${name}=${value}`.replace(/.*\s.*/, '"$&"'));
  return { ...env, JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? '', ...options].join(' ').trim() };
}

export function withoutPasswords(text: string): string {
  return text.replace(/(\w:\/\/)[^\s/]+@/g, '$1');
}
