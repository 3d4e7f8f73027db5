/** What npm runs before it packs or installs from git: a clean build, and the library's type declarations. */
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';

// In a clone, npm also runs this before every `npx cenotaph`, while a node may be running from `dist/`.
if (process.env.npm_command === 'exec' && existsSync('dist/cenotaph.js')) process.exit();

rmSync('dist', { recursive: true, force: true });
await import('./build.ts');
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'packaging/tsconfig.types.json'], {
  stdio: 'inherit',
});
// An ES module may import CommonJS declarations but not the reverse, so one CommonJS set serves both.
writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
writeFileSync('dist/index.d.ts', "export * from './types/src/embedded/index.js';\n");
