import * as cenotaph from 'cenotaph';
import lab from './lab.cjs';

console.log(JSON.stringify(await lab(cenotaph)));
