/** In an editor's panel the page may open no window, so the editor opens its links. It also names the run to show. */
export function serveEditor(): void {
  if (parent === window) return;
  addEventListener('click', (event) => {
    const link = (event.target as Element).closest<HTMLAnchorElement>('a[target]');
    if (!link) return;
    event.preventDefault();
    parent.postMessage(link.href, '*');
  });
  addEventListener('message', ({ source, data }) => {
    if (source === parent && typeof data === 'string') location.hash = data;
  });
}
