export default {
  // The package finds its workers and its module beside its own files.
  optimizeDeps: { exclude: ['millrace'] },
  worker: { format: 'es' },
  // This is needed only because `file:../..` links to a folder above this one.
  server: { fs: { allow: ['../..'] } },
};
