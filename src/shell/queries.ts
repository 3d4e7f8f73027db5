/** Sends a CQL statement and prints all that comes of it. */
import { awaitSchemaAgreement } from '../client/catalog.ts';
import { type Result, tableOf } from '../client/results.ts';
import { expandedText, gridOf, jsonLines, tableText } from './layout.ts';
import type { Session } from './session.ts';
import { printTrace } from './trace.ts';

export async function runQuery(session: Session, text: string): Promise<void> {
  const { client, user } = session;
  const options = { ...session.requestOptions, ...(/\bsystem_traces\b/i.test(text) && { tracing: false }) };
  const counted = /^(select|list)\b/i.test(text);
  const warnings = new Set<string>();
  const traceIds: string[] = [];
  let page = await client.query(text, options);
  const isTable = page.columns.length > 0 && !session.presentation.json;
  if (isTable) await session.write('\n');
  let count = 0;
  for (let first = true; ; first = false) {
    for (const warning of page.warnings) warnings.add(warning);
    if (page.traceId) traceIds.push(page.traceId);
    if (!isTable) await session.write(jsonLines(tableOf(page)));
    else if (first || page.rows.count > 0) await session.write(pageText(session, page, count));
    count += page.rows.count;
    const { pagingState } = page;
    if (!pagingState || (user && !session.capture && /^q/i.test((await user.ask('---MORE---')) ?? 'q'))) break;
    session.interruption.signal.throwIfAborted();
    page = await client.query(text, { ...options, pagingState });
  }
  if (isTable && counted) await session.write(`${user ? '' : '\n'}(${count} rows)\n`);
  await printWarnings(session, [...warnings]);
  for (const id of traceIds) await printTrace(session, id);
  if (page.changedSchema && !(await awaitSchemaAgreement(client))) {
    session.warn('Warning: schema version mismatch detected: a node is down, or has not yet taken this change.');
  }
}

export async function printWarnings(session: Session, warnings: readonly string[]): Promise<void> {
  if (warnings.length === 0) return;
  if (session.presentation.json) session.warn(warnings.join('\n'));
  else await session.write(`\nWarnings :\n${warnings.map((warning) => `${warning}\n\n`).join('')}`);
}

/** On a screen each page is a table of its own. In a script's output, only the first has a header. */
function pageText({ expand, user, colored }: Session, page: Result, rowsBefore: number): string {
  const grid = gridOf(tableOf(page), colored);
  if (page.rows.count === 0) return `${tableText(grid, true)}\n`;
  if (expand) return expandedText(grid, rowsBefore);
  return user ? `${tableText(grid, true)}\n` : tableText(grid, rowsBefore === 0);
}
