// The public hosts that every install may download from. Anybody can have an account at most of them, so a request
// that could store something there is refused.
import { words } from '../../../domain/text/text';

const FORGES = words('github.com gitlab.com bitbucket.org codeberg.org');
const NPM = words('registry.npmjs.org registry.npmjs.com registry.yarnpkg.com');

/** Anybody can have a bucket here and read its log of requests, so only these are open. */
const STORAGE = 'storage.googleapis.com';
const BUCKETS = words('proxy-golang-org-prod chrome-for-testing-public chromium-browser-snapshots');

export const PACKAGE_HOSTS = [
  ...NPM,
  ...words(`
    repo.yarnpkg.com registry.npmmirror.com cdn.npmmirror.com jsr.io npm.jsr.io deno.land nodejs.org
    binaries.prisma.sh cdn.playwright.dev playwright.download.prss.microsoft.com download.cypress.io cdn.cypress.io
    downloads.sentry-cdn.com

    pypi.org pypi.python.org files.pythonhosted.org bootstrap.pypa.io www.python.org releases.astral.sh
    download.pytorch.org download-r2.pytorch.org conda.anaconda.org repo.anaconda.com

    proxy.golang.org sum.golang.org golang.org go.dev dl.google.com go.googlesource.com gopkg.in

    crates.io index.crates.io static.crates.io static.rust-lang.org

    repo.maven.apache.org repo1.maven.org repository.apache.org central.sonatype.com oss.sonatype.org
    s01.oss.sonatype.org repository.sonatype.org maven.google.com repo.spring.io jitpack.io repo.clojars.org api.foojay.io
    plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org downloads.gradle.org repo.gradle.org

    rubygems.org index.rubygems.org packagist.org repo.packagist.org getcomposer.org api.nuget.org globalcdn.nuget.org
    repo.hex.pm builds.hex.pm pub.dev wrapdb.mesonbuild.com

    api.github.com codeload.github.com npm.pkg.github.com maven.pkg.github.com raw.githubusercontent.com
    objects.githubusercontent.com release-assets.githubusercontent.com media.githubusercontent.com
    github-cloud.githubusercontent.com pkg-npm.githubusercontent.com github-registry-files.githubusercontent.com`),
  ...FORGES,
  STORAGE,
];

/** These hold nothing that ssh or git's own protocol gives a stranger and HTTPS does not. */
export const GIT_HOSTS = FORGES;

/** No step starts with a dot, and GitLab's API, which takes any name for a new file, is no repository. */
const REPOSITORY = /^(?!\/api\/)(\/[\w-][\w.-]*)+?\/(git-upload-pack|info\/lfs\/objects\/batch)$/;
const GIT_TYPES = /^application\/(x-git-upload-pack-request|vnd\.git-lfs\+json)\b/;
const AUDIT = /^\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;

export interface Asked {
  method: string;
  url: URL;
  contentType?: string;
  hasBody: boolean;
}

/** A git fetch and an audit put their questions in a POST, which stores nothing. */
export function isDownload({ method, url: { hostname, pathname }, contentType = '', hasBody }: Asked): boolean {
  if (method === 'GET' || method === 'HEAD') return !hasBody;
  if (method !== 'POST') return false;
  if (NPM.includes(hostname)) return AUDIT.test(pathname);
  const servesGit = [...FORGES, 'go.googlesource.com', 'gopkg.in'].includes(hostname);
  return servesGit && REPOSITORY.test(pathname) && GIT_TYPES.test(contentType);
}

export function isStrangersBucket({ hostname, pathname }: URL): boolean {
  return hostname === STORAGE && !BUCKETS.includes(pathname.split('/')[1]!);
}
