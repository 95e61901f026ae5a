// What Emscripten builds from wasm/bridge.cc.

export interface CoreModule {
  /** Replaced whenever the memory grows. */
  HEAPU8: Uint8Array<ArrayBuffer>;
  _reserve(id: number, count: number): number;
  _reserveRequest(count: number): number;
  _call(size: number): number;
  _replyAddress(): number;
  _outputAddress(): number;
  _outputSize(): number;
  _flowMachine(): number;
  _flowCommand(): number;
  _flowTell(
    machine: number,
    what: number,
    subject: number,
    step: number,
    job: number,
    number: number,
  ): number;
  _flowNext(machine: number): number;
}

export default function createModule(options: {
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): object;
}): Promise<CoreModule>;
