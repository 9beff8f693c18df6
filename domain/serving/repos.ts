// Which repositories the members of a shared server may name. It is read by every client, so it loads no schema.

/** `ssh://git@host:22/a/b`, `https://host/a/b.git` or `git@host:a/b`. Other transports run programs or read folders. */
const REMOTE = /^(?:(?:https?|ssh|git):\/\/(?:[^@/]+@)?(\w[\w.-]*)(?::\d+)?\/|(?:[^@/:]+@)?(\w[\w.-]+):(?![/:]))(.+)$/;
const NAME = /^[\w~][\w.~-]*$|^\.\w[\w.-]*$/;

/** A repository's host and the steps of its path. One has the same over SSH as over HTTPS. */
function stepsOf(remote: string): string[] | undefined {
  const [, host, scpHost, path] = REMOTE.exec(remote.replace(/(\.git)?\/?$/, '')) ?? [];
  return path ? [host ?? scpHost!, ...path.split('/')] : undefined;
}

/** A git URL, whose last step may be `*`. */
export function isRepoPattern(entry: string): boolean {
  const steps = stepsOf(entry);
  return (
    !/^https?:\/\/[^/]*@/.test(entry) &&
    !!steps?.every((step, at) => NAME.test(step) || (step === '*' && at === steps.length - 1))
  );
}

/**
 * The URL by which the server knows the repository, if its list has it. That is made from the list's entry, so a
 * member chooses neither the transport, the port nor the login.
 */
export function listedAs(remote: string, list: readonly string[]): string | undefined {
  const steps = stepsOf(remote);
  if (!steps?.every((step) => NAME.test(step))) return undefined;
  const entry = list.find((each) => {
    const wanted = stepsOf(each) ?? [];
    return (
      wanted.length === steps.length &&
      wanted.every((step, at) => step === '*' || step.toLowerCase() === steps[at]!.toLowerCase())
    );
  });
  return entry?.replace('*', steps.at(-1)!);
}
