import { createRequire } from "node:module";

// `make` installs the linter's packages there, from tools/node.
const require = createRequire(new URL(".build/node/", import.meta.url));

export default [
    { ignores: [".build", "dist", "sdk"] },
    require("@eslint/js").configs.recommended,
    ...require("typescript-eslint").configs.strict,
    { files: ["*.mjs"], languageOptions: { globals: { URL: "readonly" } } },
];
