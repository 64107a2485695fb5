// For the SDK, its tests and the examples in TypeScript.
import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [{ ignores: ["**/dist", "**/wire.ts", "**/element.js"] }, js.configs.recommended, ...typescript.configs.recommended];
