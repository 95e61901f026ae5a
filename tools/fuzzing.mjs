// Runs the targets of tests/fuzz/, as many at once as there are cores.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { arrowCorpus, compressedArrowCorpus, parquetCorpus } from './corpora.mjs';
import { root } from './paths.mjs';
import { capture, onEveryCore } from './process.mjs';

const fuzzer = join(root, 'build', 'checked', 'tests', 'fuzzer');
const findings = join(root, 'build', 'findings');

/** One input may take this much. The most that a small frame can stand for is 1 GiB of values. */
const CAPS = ['-max_len=8192', '-timeout=120', '-rss_limit_mb=4096', '-close_fd_mask=1', '-print_funcs=0'];

/** Other projects' files, which targets also start from. */
const BORROWED = { arrow: [arrowCorpus, compressedArrowCorpus], parquet: [parquetCorpus] };

export const fuzzTargets = () => capture(fuzzer, []).trim().split('\n');

async function fuzzOne(target, flags, corpora) {
  const scratch = mkdtempSync(join(tmpdir(), 'millrace-'));
  const corpus = join(corpora ?? scratch, target);
  for (const folder of [corpus, findings]) mkdirSync(folder, { recursive: true });
  const borrowed = (BORROWED[target] ?? []).filter(({ skip }) => !skip).map(({ folder }) => folder);
  try {
    const { stderr } = await promisify(execFile)(
      fuzzer,
      [...CAPS, ...flags, `-artifact_prefix=${join(findings, target)}-`, corpus, ...borrowed],
      { cwd: scratch, env: { ...process.env, FUZZ_TARGET: target, FUZZ_SEEDS: corpus }, maxBuffer: 1 << 28 },
    );
    console.log(`${target}: ${/^Done .*/m.exec(stderr)[0]}, ${/DONE +(cov: \d+)/.exec(stderr)[1]}`);
    return true;
  } catch (error) {
    console.error(`${target}: ${(error.stderr ?? error.message).replace(/^(#\d+\t|\t|INFO).*\n/gm, '')}`);
    return false;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** `flags` are libFuzzer's. What is learned is kept under `corpora`, if that is given. */
export async function fuzz(targets, flags, corpora) {
  const outcomes = await onEveryCore(targets, (target) => fuzzOne(target, flags, corpora));
  const passed = outcomes.filter(Boolean).length;
  const absent = targets.flatMap((target) => BORROWED[target] ?? []).filter(({ skip }) => skip);
  for (const { skip } of absent) console.log(`Fuzzing from a corpus was skipped, since ${skip}`);
  return { passed, failed: outcomes.length - passed, skipped: absent.length };
}
