const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Whether nobody on the way can read a token that is sent to this address. */
export function isSafeForTokens(address: string): boolean {
  if (!URL.canParse(address) || /[@?#]/.test(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname));
}
