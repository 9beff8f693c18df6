import { useLayoutEffect } from 'preact/hooks';

/** Single-key shortcuts. They rest while the person types or a dialog is open. */
export function useKeys(keys: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (document.querySelector('dialog[open]')) return;
      if ((event.target as Element).matches('input, textarea, select')) {
        if (event.key === 'Escape') focusContent();
      } else if (keys[event.key]) {
        event.preventDefault();
        keys[event.key]?.();
      }
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}

/** Puts the focus where the arrow keys scroll. */
export function focusContent(): void {
  document.getElementById('content')?.focus();
}

/** Ctrl+Enter or ⌘Enter sends a form from any of its fields. */
export function submitOnCtrlEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}
