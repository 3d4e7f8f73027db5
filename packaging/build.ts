/** `npm run build`: bundles the command, the library (as ESM and as CommonJS) and the web console into `dist/`. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import type { ConsoleAssets } from '../src/admin/console/assets.ts';

const LIBRARY = 'src/embedded/index.ts';
/** The libraries inside the console's bundle, whose licences must travel with it. */
const BUNDLED = ['preact', 'uplot'];

const FOR_NODE: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
};

/** An `import` of this module reads all its exports, and from Node 22 one of those loads a WebSocket client. */
const HTTP_WITHOUT_IMPORT: Plugin = {
  name: 'http-without-import',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:http$/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

/** Split, so that a start loads only the chunks that it needs. */
async function buildModules(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: { cenotaph: 'src/cli/main.ts', index: LIBRARY },
    format: 'esm',
    splitting: true,
    plugins: [HTTP_WITHOUT_IMPORT],
    outdir: 'dist',
    chunkNames: '[name]-[hash]',
  });
}

/** Jest's loader can neither `require` an ES module nor `import()` anything, so this is no wrapper around the other. */
async function buildCommonJs(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: [LIBRARY],
    format: 'cjs',
    outfile: 'dist/index.cjs',
    supported: { 'dynamic-import': false },
    // Its only use is `createRequire`, which takes a path as well.
    define: { 'import.meta.url': '__filename' },
  });
}

async function buildConsole(): Promise<void> {
  const notices = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
  const { outputFiles } = await build({
    entryPoints: ['src/console/main.tsx', 'src/console/main.css'],
    bundle: true,
    minify: true,
    target: 'es2022',
    banner: { js: `/*\n${notices.join('\n')}*/` },
    outdir: 'dist',
    write: false,
    logLevel: 'warning',
  });
  const [script, style] = outputFiles.map(({ text }) => text);
  const source = (name: string) => readFileSync(`src/console/${name}`, 'utf8');
  const assets: ConsoleAssets = { page: source('index.html'), icon: source('icon.svg'), script, style };
  mkdirSync('dist', { recursive: true });
  writeFileSync('dist/console.json', JSON.stringify(assets));
}

await Promise.all([buildModules(), buildCommonJs(), buildConsole()]);
