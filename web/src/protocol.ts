// The messages between an engine and its workers.

import type { Bytes, CoreSettings } from './core.js';
import type { Failure } from './errors.js';
import type { ConnectionState, Overflow } from './types.js';

export type Outgoing = string | Bytes;

/** A target as core/protocol/target.h returns it, with what JSON cannot hold put back. */
export type CheckedTarget = {
  reconnect?: boolean;
  staleAfter?: number;
  endMark?: 'final' | 'required';
  pingEvery?: number;
  pingMessage?: Outgoing;
  send: Outgoing[];
} & (
  | { kind: 'websocket'; url: string; protocols: string[]; overflow: Overflow }
  | { kind: 'http'; url: string; headers: Record<string, string>; redirect?: 'error' }
  | { kind: 'tcp'; host: string; port: number }
  | { kind: 'path'; path: string; follow: boolean }
  | { kind: 'file'; file: Blob }
);

/** What a call of the core gave. */
export interface Answer<Reply = unknown> {
  reply: Reply;
  output: Bytes;
}

export interface ConnectRequest {
  id: number;
  stream: number;
  /** A second id, for its inlet in the core. */
  inlet: number;
  /** Without one, the worker asks for it before each attempt. */
  target: CheckedTarget | undefined;
  /** Set when a dead worker's connection is taken up. */
  resume: { lastEventId: string | undefined } | undefined;
}

/** What an engine can ask of a worker. Requests for the core are JSON text. */
export interface Methods {
  call(args: { request: string; payload?: Bytes[] }): Answer;
  openStream(args: { id: number; request: string }): void;
  closeStream(args: { id: number }): void;
  /** Gives the buffer back, to be used again. */
  decode(args: { stream: number; now: number; payload: [Bytes] }): Answer;
  /** For a change of memory that no input caused. */
  tellMemory(args: object): void;
  /** Sends a report before it answers. */
  report(args: { stream: number; flush: boolean }): void;
  direct(args: { stream: number; request: string }): void;
  /** Gives the partial result. Dropping `id` cancels it. */
  scan(args: { id: number; request: string }): Promise<Answer>;
  connect(args: ConnectRequest): void;
  supplyTarget(args: { id: number; attempt: number; target?: CheckedTarget; failure?: Failure }): void;
  send(args: { id: number; message: Outgoing }): void;
  disconnect(args: { id: number }): void;
}

export type Args<Name extends keyof Methods> = Parameters<Methods[Name]>[0];
export type Outcome<Name extends keyof Methods> = Awaited<ReturnType<Methods[Name]>>;

export interface Start {
  module: WebAssembly.Module;
  settings: CoreSettings;
}

export interface Call {
  call: number;
  method: keyof Methods;
  args: unknown;
}

/** The engine sends this straight back, and so behind all the news that it has had. */
export interface Conferral {
  confer: true;
}

/** Unlike a call, this does not wait its turn, so it must not change any row. */
export type MemoryNews = Conferral | { othersBytes: number };

export type ToWorker = Start | Call | MemoryNews;

/** Numbers that change when a worker's rows or windows do. Windows are by id. */
export interface Revisions {
  rows: number;
  windows: Record<number, number>;
}

/** What a worker says unasked, about the stream or connection `id`. */
export type Notice = { id: number } & (
  | { notice: 'report'; report: Bytes; revisions: Revisions }
  | { notice: 'status'; state: ConnectionState; attempt: number; failure: Failure | null }
  | { notice: 'unmatched'; records: string[] }
  | { notice: 'eventId'; lastEventId: string }
  | { notice: 'needTarget'; attempt: number }
);

export type FromWorker =
  | Notice
  | Conferral
  | { heldBytes: number }
  | { call: number; outcome?: unknown; failure?: Failure }
  | { crash: string };
