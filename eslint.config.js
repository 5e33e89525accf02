import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-len": ["error", 100],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["service/web/page/**/*.js"],
    languageOptions: { globals: { ...globals.browser, Dygraph: "readonly" } },
    rules: {
      // Ids, names and messages come from outside.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Build nodes with element(), so that text stays text.",
        })),
      ],
    },
  },
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.node } },
];
