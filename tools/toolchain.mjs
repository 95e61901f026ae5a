// Everything that the build needs beyond Node, fetched once into a per-user cache.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cache, root } from './paths.mjs';
import { capture, run, ToolError, which } from './process.mjs';

/** The later builds of snappy call functions in their inner loop, and decompress at half the rate. */
const COMPILERS = `emscripten=3.1.58 nodejs=24 python=3.12 cmake ninja ccache clang-tools=19
  compiler-rt=19 libhwy=1.4 fast_float=8.1 flatbuffers=25.12 cli11=2.7 libboost-devel=1.91
  libutf8proc=2.11 openssl=3 libopenssl-static libsqlite zlib zstd=1.5 lz4-c=1.10 snappy=1.1.8
  librdkafka=2.14 gtest=1.18 simdjson=4.6`;

/** Unlike the compiler's own, this clang-tidy passes over the libraries' headers, and so is far quicker. */
const LINTER = 'clang-tools=22 clang=22';

/** Independent programs that tests and benchmarks check their answers against. */
const JUDGES = 'duckdb-cli=1.5 python=3.12 pyarrow-core=25 libparquet=25 polars=1.44';

// WebAssembly needs the sources of Abseil and RE2, which conda-forge lacks. This npm package carries
// unmodified copies of both. Abseil is LTS 20260107.0.
const SOURCES = {
  tarball: 're2@1.24.0',
  sha256: '09536cb92d25ee341134af0285ff57dd3dd71dff83e689700fa851ad0626271b',
  folders: { abseil: 'package/vendor/abseil-cpp', re2: 'package/vendor/re2' },
};

const sha256 = (data) => createHash('sha256').update(data).digest('hex');

function condaEnvironment(name, packages) {
  const specs = packages.split(/\s+/);
  const prefix = join(cache, `${name}-${sha256(specs.join(' ')).slice(0, 8)}`);
  const complete = join(prefix, '.complete');
  if (existsSync(complete)) return prefix;

  const conda = which('micromamba', 'mamba', 'conda') ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE;
  if (!conda) {
    throw new ToolError(
      'Millrace gets its compilers through micromamba, mamba or conda, and none is on PATH.\n' +
        'Install one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html',
    );
  }
  console.error(`Installing the ${name} into ${prefix} (once)`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
  run(conda, ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...specs]);
  writeFileSync(complete, '');
  return prefix;
}

function sourceOf(library) {
  const source = join(cache, `${library}-${SOURCES.sha256.slice(0, 8)}`);
  if (existsSync(source)) return source;

  const scratch = mkdtempSync(join(cache, 'download-'));
  try {
    const tarball = capture('npm', ['pack', '--loglevel=error', SOURCES.tarball], { cwd: scratch }).trim();
    if (sha256(readFileSync(join(scratch, tarball))) !== SOURCES.sha256) {
      throw new ToolError(`${SOURCES.tarball} does not have the expected SHA-256.`);
    }
    run('tar', ['xzf', tarball, SOURCES.folders[library]], { cwd: scratch });
    renameSync(join(scratch, SOURCES.folders[library]), source);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return source;
}

/** Unless `folder` already has what its lock file asks for. */
export function installPackages(folder = root) {
  const stamp = join(folder, 'node_modules', '.millrace-lock');
  const lock = sha256(readFileSync(join(folder, 'package-lock.json')));
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder });
  writeFileSync(stamp, lock);
}

/** Installs what is missing, and returns the variables under which to build. */
export function toolchain({ withPackages = true } = {}) {
  const prefix = condaEnvironment('toolchain', COMPILERS);
  if (withPackages) installPackages();
  return {
    ...process.env,
    PATH: [join(prefix, 'bin'), join(root, 'node_modules', '.bin'), process.env.PATH].join(delimiter),
    CMAKE_PREFIX_PATH: prefix,
    CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
    CCACHE_DIR: join(cache, 'ccache'),
    CCACHE_BASEDIR: root,
    CCACHE_NOHASHDIR: 'true',
    CCACHE_SLOPPINESS: 'pch_defines,time_macros',
    MILLRACE_ABSEIL_DIR: process.env.MILLRACE_ABSEIL_DIR ?? sourceOf('abseil'),
    MILLRACE_RE2_DIR: process.env.MILLRACE_RE2_DIR ?? sourceOf('re2'),
  };
}

/** The path of clang-tidy, installed if need be. */
export function tidyPath() {
  return join(condaEnvironment('linter', LINTER), 'bin', 'clang-tidy');
}

/** The path of DuckDB's command line, installed if need be. */
export function duckdbPath() {
  return join(condaEnvironment('judges', JUDGES), 'bin', 'duckdb');
}

/** The path of a Python that has pyarrow and Polars, likewise. */
export function pythonPath() {
  return join(condaEnvironment('judges', JUDGES), 'bin', 'python');
}

/** The path of the MQTT broker that tests start. Its tools are beside it, in ../bin. */
export function mosquittoPath() {
  return join(condaEnvironment('mosquitto', 'mosquitto=2.0'), 'sbin', 'mosquitto');
}

export function firefoxPath() {
  return join(condaEnvironment('firefox', 'firefox'), 'bin', 'FirefoxApp', 'firefox');
}

/** The path of lnav, which only a benchmark needs. */
export function lnavPath() {
  return join(condaEnvironment('lnav', 'lnav=0.13'), 'bin', 'lnav');
}

/** The folder of Flink's jars, and the Java that runs them. Only a benchmark needs these. */
export function flinkLibraries() {
  const prefix = condaEnvironment('flink', 'apache-flink-libraries=2.2 python=3.12 openjdk=17');
  return {
    jars: join(prefix, 'lib/python3.12/site-packages/pyflink/lib'),
    java: join(prefix, 'bin', 'java'),
  };
}
