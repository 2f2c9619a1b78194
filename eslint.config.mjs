import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  // The report page runs in a browser, and shows captured text, which must stay text.
  {
    files: ["src/**"],
    languageOptions: { globals: globals.browser },
    rules: { "no-eval": "error", "no-implied-eval": "error", "no-new-func": "error" },
  },
  { ignores: ["src/**"], languageOptions: { globals: globals.node } },
  // Browser tests hand functions to the page.
  { files: ["tests/**"], languageOptions: { globals: globals.browser } },
];
