import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "**/dist/"] },
  js.configs.recommended,
  { files: ["**/*.jsx"], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["src/**", "engines/**", "fixtures/**", "tests/**"], languageOptions: { globals: globals.browser } },
  { files: ["src/page/injected/**"], languageOptions: { globals: { KEY: "readonly", SHARED_WORLD: "readonly" } } },
  // A back end's script declares one function, which Rust calls.
  {
    files: ["engines/**/*.js"],
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
    languageOptions: { sourceType: "script" },
  },
  {
    files: ["*.js", "benches/**", "packaging/**", "tests/**", "fixtures/widgets/build.js"],
    languageOptions: { globals: globals.node },
  },
];
