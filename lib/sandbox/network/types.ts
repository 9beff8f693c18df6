/** The operator's own proxies, as URLs with their passwords. */
export interface Upstream {
  http?: string;
  https?: string;
  /** As `NO_PROXY` has them. */
  exempt: string;
}

/** What the proxy of one install is told. */
export interface ProxyPlan {
  /** Where commands find it, on their loopback. */
  port: number;
  /** Takes TLS at once, from programs that know nothing of proxies. */
  directPort: number;
  /** Allowed ports of the host's loopback. Programs ask no proxy for those, so the sandbox's own are joined to them. */
  loopbackPorts: number[];
  /** The operator's registries and `hosts`, as the `Guard` takes them. */
  allowed: string[];
  upstream: Upstream;
  /** With these it answers for the package hosts, so that it can tell a download from an upload. */
  key: string;
  certificate: string;
  /** The files of the authorities that the operator's programs trust. */
  trustFiles: string[];
}

/** What a proxy has to tell about the commands that used it. */
export interface ProxyNews {
  /** The entries of `hosts` that would allow what was refused. */
  refused: string[];
  refusals: string[];
  /** Allowed hosts that could not be reached. Worth telling only if the command failed. */
  troubles: string[];
}
