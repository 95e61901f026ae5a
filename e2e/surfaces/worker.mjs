import * as millrace from '/dist/index.js';
import { runSurface } from './surfaces.mjs';

self.onmessage = async ({ data: [name, given] }) => self.postMessage(await runSurface(millrace, name, given));
