// One feed on show, from opening it until its scope closes.

import { clearBoard, drawRows, drawWindow, type Shown } from './board.js';
import { showColumns } from './columns.js';
import { element, setChoices, setProblem, setText } from './dom.js';
import { type Feed, type OwnFeed, openFeed } from './feed.js';
import { type LeftOut, showHealth, showStale, showWarnings } from './health.js';
import type { Flow, Scope, Stream } from './millrace/index.js';
import { BOXES, BoxError, openWindow, suggest, windowOptions } from './question.js';
import { replacing } from './replacing.js';
import { asCommand, asScript } from './snippets.js';
import { fillControls, readControls, shareable, type View } from './view.js';

const TYPING_MS = 150;
const COLUMNS_MS = 100;

export class Session {
  readonly #scope: Scope;
  readonly #view: View;
  #shown: Shown | undefined;

  constructor(scope: Scope, view: View) {
    this.#scope = scope;
    this.#view = view;
  }

  async run(file: File | undefined): Promise<void> {
    clearBoard();
    showStale('');
    setText('title', 'Live analytics in this tab');
    setText('feed-note', '');
    showWarnings([]);
    for (const id of ['health', 'columns']) element(id).replaceChildren();
    element('faults').hidden = true;
    const feed = await openFeed(this.#scope, this.#view, file);
    setText('title', feed.title);
    document.body.classList.toggle('wall', 'client' in feed);
    enableActions(true);
    this.#scope.defer(() => enableActions(false));
    await Promise.all([
      'client' in feed
        ? this.#draw(this.#scope, {
            window: feed.client.stream(this.#view.stream).window(this.#view.window),
            definition: feed.definition,
          })
        : this.#followQuestion(feed),
      showHealth(this.#scope, feed, this.#view.stream, () => this.#leftOut()),
      this.#offerSnippets(feed),
      'done' in feed && feed.done,
    ]);
  }

  #draw(scope: Scope, shown: Shown): Promise<void> {
    this.#shown = shown;
    return drawWindow(scope, shown, this.#view);
  }

  async #leftOut(): Promise<LeftOut | undefined> {
    // The window may have just been replaced.
    return this.#shown?.window.statsAsync().catch(() => undefined);
  }

  /** A question with a fault in it leaves the last good one on show. It is asked again as columns come. */
  async #followQuestion({ stream, options }: OwnFeed): Promise<void> {
    const [scope, view] = [this.#scope, this.#view];
    let suggests = view.agg === '';
    let isTyped = false;
    fillControls(view, BOXES);
    const showClocks = () => {
      const clock = isTyped ? element('time').value : view.time;
      const dates = stream.columns.filter(({ type }) => type === 'date').map(({ name }) => name);
      const names = [...new Set(['', ...dates, clock])];
      setChoices(
        'time',
        names.map((name) => [name, name || 'Arrival']),
        clock,
      );
    };

    const onInput = () => {
      suggests = false;
      isTyped = true;
      return 'question';
    };
    const typed = [...BOXES, 'time'].map((box) =>
      scope.uiStream(box, 'input', { overflow: 'dropOldest', project: onInput }),
    );
    const changes = columnChanges(scope, stream).merge(
      scope
        .from<string>([])
        .merge(...typed)
        .debounce(TYPING_MS),
    );
    let isAnswered = false;
    await replacing(scope, changes, async (change) => {
      if (change === 'columns') {
        showColumns(stream.columns, options);
        const suggestion = suggests && (await suggest(view.source, stream));
        if (suggests && suggestion) fillControls(Object.assign(view, suggestion), BOXES);
        showClocks();
        // A window follows new columns by itself, and keeps the totals of rows that have left.
        if (isAnswered && !suggests) return undefined;
      }
      const asked = { ...view };
      readControls(asked, [...BOXES, 'time']);
      const opened = await openWindow(stream, asked).catch((error) =>
        error instanceof BoxError ? error : Promise.reject(error),
      );
      for (const box of BOXES)
        setProblem(box, opened instanceof BoxError && opened.box === box ? opened.message : '');
      isAnswered = !(opened instanceof BoxError);
      if (opened instanceof BoxError) return undefined;
      return async (own) => {
        own.defer(() => opened.window.close());
        Object.assign(view, {
          ...asked,
          agg: asked.agg || 'count()',
          sort: view.sort,
          charted: view.charted,
        });
        const shown = {
          window: opened.window,
          definition: windowOptions(view),
          finite: view.source === 'file',
        };
        const { evicted, rows } = await stream.statsAsync();
        setText(
          'feed-note',
          evicted > 0 ? `This question started from the ${rows.toLocaleString()} rows still kept.` : '',
        );
        await Promise.all([this.#draw(own, shown), drawRows(own, opened.rows)]);
      };
    });
  }

  #offerSnippets(feed: Feed): Promise<unknown> {
    const scope = this.#scope;
    const clicks = (id: string) => scope.uiStream(id, 'click', { overflow: 'dropNewest', project: () => id });
    return scope.every(clicks('as-script').merge(clicks('as-command')), (id) => {
      const { view, censored } = shareable(this.#view);
      return offerCopy(
        id === 'as-script' && 'stream' in feed ? asScript(view, feed) : asCommand(view, feed),
        censored,
      );
    });
  }
}

/** An item at once, and one whenever the stream's columns have changed. */
function columnChanges(scope: Scope, stream: Stream): Flow<string> {
  let known: Stream['columns'] | undefined;
  const isNew = () => {
    const earlier = known;
    known = stream.columns;
    return known !== earlier;
  };
  return scope
    .from([0])
    .merge(scope.timerStream(COLUMNS_MS))
    .filter(isNew)
    .map(() => 'columns');
}

/** Those that need a running feed. */
export function enableActions(enabled: boolean): void {
  for (const id of ['as-script', 'as-command', 'groups-csv', 'groups-arrow', 'rows-arrow', 'charted'])
    element(id).disabled = !enabled;
}

/** The text is shown too, since a page is not always allowed the clipboard. */
export async function offerCopy(text: string, censored: boolean): Promise<void> {
  const copied = await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  );
  setText(
    'copied-note',
    `${copied ? 'Copied.' : 'Copy this.'}${censored ? ' What looked like a credential is left out.' : ''}`,
  );
  element('copied').hidden = false;
  element('copied-text').value = text;
  element('copied-text').focus();
  element('copied-text').select();
}
