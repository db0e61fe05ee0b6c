// SPDX-License-Identifier: MIT
// ESLint's recommended rules, for the viewer. lint.sh gives it the scripts joined, as a page has them.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: { ...globals.browser, OffscreenCanvas: "readonly" } },
    rules: { "max-len": ["error", { code: 120 }], "no-var": "error", "prefer-const": "error" },
  },
];
