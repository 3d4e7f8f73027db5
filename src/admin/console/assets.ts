/** Serves the console's files, under a policy that lets the page load and call nothing but this port. */
import { createRequire } from 'node:module';
import type { Route } from '../module.ts';

/** The build writes them to the file that package.json names `#console`. */
export type ConsoleAssets = Readonly<Record<'page' | 'script' | 'style' | 'icon', string>>;

const FILES: readonly (readonly [path: string, asset: keyof ConsoleAssets, type: string])[] = [
  ['/', 'page', 'text/html'],
  ['/console.js', 'script', 'text/javascript'],
  ['/console.css', 'style', 'text/css'],
  ['/icon.svg', 'icon', 'image/svg+xml'],
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser then refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
};

export const ASSET_ROUTES: readonly Route[] = FILES.map(([path, asset, type]) => ({
  method: 'GET',
  path,
  access: 'read',
  handle() {
    const assets: ConsoleAssets = createRequire(import.meta.url)('#console');
    return new Response(assets[asset], { headers: { ...HEADERS, 'content-type': `${type}; charset=utf-8` } });
  },
}));
