import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error", {property: "innerHTML"}, {property: "outerHTML"}, {property: "insertAdjacentHTML"},
      ],
      "no-undef": "off",  // tsc knows the browser's names
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
