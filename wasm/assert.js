// Embind's generator of types calls assert(), which -sSTRICT leaves undefined.

addToLibrary({
  $assert: (condition, message) => {
    if (!condition) throw new Error(message);
  },
});
extraLibraryFuncs.push('$assert');
