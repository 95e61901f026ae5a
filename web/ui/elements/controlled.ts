import { LitElement, unsafeCSS } from 'lit';
import { createHost, type Scope } from 'millrace';
import { loadSql } from '../sql/outline.js';
import controls from '../styles/controls.css';
import theme from '../styles/theme.css';

export type Handler = (control: HTMLInputElement, event: Event) => unknown;

/**
 * By the type of an event, and then by the `data-control` of the element that it came from. A key that is pressed
 * follows that name, as in `grip ArrowLeft`.
 */
export type Controls = Record<string, Record<string, Handler>>;

/** The browser's own answer to these is never wanted where there is a handler. */
const REPLACED = ['submit', 'contextmenu', 'keydown'];

export const stylesOf = (...own: string[]) => [theme, controls, ...own].map((sheet) => unsafeCSS(sheet));

/** An element whose work all belongs to one scope, which closes when it leaves the page. */
export abstract class ControlledElement extends LitElement {
  /** Why it could not start, or why the last thing that was asked of it failed. */
  protected failure = '';
  #running: AbortController | undefined;

  protected abstract readonly controls: Controls;

  /** It is not drawn before this has been called. */
  protected abstract run(scope: Scope): unknown;

  override connectedCallback(): void {
    if (!this.#running) this.restart();
    super.connectedCallback();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    // One that is only being moved carries on.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#running?.abort();
      this.#running = undefined;
    });
  }

  protected restart(): void {
    this.#running?.abort();
    const running = new AbortController();
    this.#running = running;
    this.#start(running.signal).catch((error) => running.signal.aborted || this.fail(error));
  }

  protected fail(error: unknown): void {
    this.failure = error instanceof Error ? error.message : String(error);
    this.requestUpdate();
  }

  protected emit<Detail>(type: string, detail: Detail): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  }

  protected find<Found extends Element = HTMLElement>(selector: string): Found | null {
    return this.renderRoot.querySelector<Found>(selector);
  }

  async #start(signal: AbortSignal): Promise<void> {
    await loadSql();
    const host = await createHost({ uiTargets: { root: this.renderRoot, page: document } });
    if (signal.aborted) return host.close();
    signal.addEventListener('abort', () => host.close().catch(reportError));
    const actions = Object.keys(this.controls).map((type) =>
      host.uiStream('root', type, { overflow: 'dropOldest', project: (event) => this.#actionFor(event) }),
    );
    const acting = host.every(
      host.from<Action>([]).merge(...actions),
      (action) => void (action && this.#act(action)),
    );
    const work = this.run(host);
    this.requestUpdate();
    await Promise.all([acting, work]);
  }

  #actionFor(event: Event): Action {
    const control = (event.target as Element).closest?.<HTMLInputElement>('[data-control]');
    if (control?.getRootNode() !== this.renderRoot) return undefined;
    const name = `${control.dataset.control}${event instanceof KeyboardEvent ? ` ${event.key}` : ''}`;
    const handler = this.controls[event.type]?.[name];
    if (handler && REPLACED.includes(event.type)) event.preventDefault();
    return handler && (() => handler(control, event));
  }

  /** Not awaited, since one that opens a dialog must not hold up the others. */
  async #act(action: () => unknown): Promise<void> {
    try {
      const done = action();
      this.requestUpdate();
      await done;
    } catch (error) {
      if (this.isConnected) this.fail(error);
    }
    this.requestUpdate();
  }
}

type Action = (() => unknown) | undefined;
