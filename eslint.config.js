import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-lines": ["error", 300],
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Users' text must stay text: use el()." })),
      ],
      // The forms that mlpjet/explorer/bundle.py cannot join.
      "no-restricted-syntax": [
        "error",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
        "ExportDefaultDeclaration",
        "ExportSpecifier",
        "ExportNamedDeclaration > ClassDeclaration",
        "ExportNamedDeclaration > VariableDeclaration[kind='let']",
      ],
    },
  },
];
