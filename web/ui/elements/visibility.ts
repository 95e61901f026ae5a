import type { Scope } from 'millrace';

/** Whether an element is on screen, in a tab that is shown. */
export class Visibility {
  #isOnScreen = true;
  #waiting: PromiseWithResolvers<void> | undefined;

  /** Until the scope closes. That must have the document as its target `page`. */
  follow(scope: Scope, element: Element, onSeen: () => void): Promise<unknown> {
    const check = () => {
      if (!this.isSeen) return;
      this.#waiting?.resolve();
      this.#waiting = undefined;
      onSeen();
    };
    const observer = new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1)?.isIntersecting ?? true;
      check();
    });
    observer.observe(element);
    scope.defer(() => observer.disconnect());
    return scope.every(scope.uiStream('page', 'visibilitychange', { overflow: 'dropOldest' }), check);
  }

  get isSeen(): boolean {
    return this.#isOnScreen && !document.hidden;
  }

  /** Or until the signal aborts. */
  async whenSeen(signal: AbortSignal): Promise<void> {
    if (this.isSeen || signal.aborted) return;
    this.#waiting ??= Promise.withResolvers();
    const { promise, resolve } = Promise.withResolvers<unknown>();
    signal.addEventListener('abort', resolve);
    await Promise.race([this.#waiting.promise, promise]);
    signal.removeEventListener('abort', resolve);
  }
}
