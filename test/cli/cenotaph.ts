/** Where the built command is. */
import { fileURLToPath } from 'node:url';

export const CENOTAPH = fileURLToPath(new URL('../../dist/cenotaph.js', import.meta.url));
