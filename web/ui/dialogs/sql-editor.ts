// The editor of SQL. It is large, so it is fetched when first opened.

import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionSource,
  ifNotIn,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL } from '@codemirror/lang-sql';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { EditorView, keymap, tooltips } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { LiveTable } from '../data/live-table.js';
import { sqlFunctions } from '../sql/outline.js';
import { sqlName } from '../sql/text.js';

const KEYWORDS =
  `SELECT,FROM,WHERE,GROUP BY,GROUP BY ALL,HAVING,QUALIFY,ORDER BY,LIMIT,JOIN,LEFT JOIN,ASOF JOIN,USING,DISTINCT,FILTER,
OVER,PARTITION BY,INTERVAL,BETWEEN,WITH,UNION ALL`.split(/,\s*/);

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)' },
  { tag: [tags.string, tags.number], color: 'var(--good)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

function completionsFor(tables: LiveTable[]): Completion[] {
  const columns = tables.flatMap((table) =>
    table.columns.map(({ name, type }) => ({
      label: name,
      apply: sqlName(name),
      detail: `${type} in ${table.name}`,
      boost: 2,
    })),
  );
  return [
    ...columns,
    ...tables.map(({ name }) => ({ label: name, apply: sqlName(name), detail: 'table', boost: 1 })),
    ...sqlFunctions().map((each) => ({ label: each.name, detail: `(${each.arguments})` })),
    ...KEYWORDS.map((label) => ({ label })),
  ];
}

const completing =
  (options: Completion[]): CompletionSource =>
  (context) => {
    const word = context.matchBefore(/[A-Za-z_]\w*/);
    return word || context.explicit ? { from: word?.from ?? context.pos, options, validFor: /^\w*$/ } : null;
  };

export class SqlEditor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, text: string, tables: LiveTable[], onChange: (text: string) => void) {
    this.#view = new EditorView({
      parent,
      doc: text,
      extensions: [
        history(),
        keymap.of([{ key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
        PostgreSQL.language,
        syntaxHighlighting(highlighting),
        autocompletion({
          icons: false,
          override: [ifNotIn(['String', 'LineComment'], completing(completionsFor(tables)))],
        }),
        tooltips({ position: 'absolute' }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
      ],
    });
    this.#view.focus();
  }

  /** Underlines the word at a fault's `position`, which counts characters. */
  mark(fault: { message: string; position?: number } | undefined): void {
    const { state } = this.#view;
    const before = [...state.doc.toString()].slice(0, fault?.position).join('');
    const from = Math.max(0, Math.min(before.length, state.doc.length - 1));
    const to = state.wordAt(from)?.to ?? Math.min(from + 1, state.doc.length);
    const faults =
      fault && Number.isInteger(fault.position)
        ? [{ from, to, severity: 'error' as const, message: fault.message.split('\n')[0] ?? '' }]
        : [];
    this.#view.dispatch(setDiagnostics(state, faults));
  }

  destroy(): void {
    this.#view.destroy();
  }
}
