import * as millrace from '/dist/index.js';
import { readSlowly } from './slow-reader.mjs';

const result = await readSlowly(millrace, { url: `ws://${location.host}/` }).catch((error) => ({
  error: error.message,
}));
await fetch('/result', { method: 'POST', body: JSON.stringify(result) });
