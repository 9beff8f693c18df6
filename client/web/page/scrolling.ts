// A browser restores only the window's scroll position, and here it is inner boxes that scroll.
import { useLayoutEffect } from 'preact/hooks';

/** In a small window it is the whole of `main` that scrolls. */
const scrollers = (): Element[] => [...document.querySelectorAll('main, #content')];

/** By entry of the browser's history. */
const positions = new Map<string, number[]>();
let shownEntry: string | undefined;

// This listener is the first, so the view that is being left is still there.
addEventListener('hashchange', () => {
  const tops = scrollers().map(({ scrollTop }) => scrollTop);
  if (shownEntry) positions.set(shownEntry, tops);
  shownEntry = undefined;
});

export function scrollToTop(): void {
  for (const scroller of scrollers()) scroller.scrollTo(0, 0);
}

/** Once a view is `ready`: back to where the person left it, or to what its address names, or else to its top. */
export function useScrolling(hash: string, ready: boolean): void {
  useLayoutEffect(() => {
    if (!ready) return;
    shownEntry = (history.state as string | null) ?? String(Math.random());
    history.replaceState(shownEntry, '');
    const left = positions.get(shownEntry);
    const target = document.querySelector('[data-target]');
    if (left) scrollers().forEach((scroller, index) => scroller.scrollTo(0, left[index] ?? 0));
    else if (!target) scrollToTop();
    else if (!target.matches('tr')) target.scrollIntoView();
    else if (!isInSight(target)) target.scrollIntoView({ block: 'center' });
  }, [hash, ready]);
}

function isInSight(element: Element): boolean {
  const { left, bottom, width } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, bottom - 2));
}

/** The attribute of what the address names. */
export function targetIf(isNamed: boolean): { 'data-target'?: true } {
  return isNamed ? { 'data-target': true } : {};
}
