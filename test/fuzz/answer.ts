/** A server's answer to a statement, in a form that two servers' can be compared in. */
import { errors } from 'cassandra-driver';
import { errorName } from '../support/play.ts';
import type { WireResult, WireSession } from '../support/wire-session.ts';
import { printValue } from '../support/wire-text.ts';
import { nameOf, shapeOf } from '../support/wire-type.ts';
import type { Request } from './round.ts';

export interface Answer extends Pick<WireResult, 'columns' | 'rows'> {
  /** The name of its code, or nothing on success. */
  readonly error: string;
  readonly message: string;
}

export async function ask(session: WireSession, { text, pageSize }: Request): Promise<Answer> {
  try {
    const { columns, rows } = await session.execute(text, pageSize);
    return { columns, rows, error: '', message: '' };
  } catch (error) {
    if (!(error instanceof errors.ResponseError)) throw error;
    return { columns: [], rows: [], error: errorName(error.code), message: error.message };
  }
}

/** The error code, the names and types of the columns, and every byte of every row. */
export function agree(a: Answer, b: Answer): boolean {
  return a.error === b.error && haveSameRows(a, b) && headerOf(a) === headerOf(b);
}

export function haveSameRows(a: Answer, b: Answer): boolean {
  return (
    a.rows.length === b.rows.length && a.rows.every((row, i) => row.every((cell, j) => isSame(cell, b.rows[i][j])))
  );
}

/** Whether a write was neither refused nor stopped by its condition. */
export function wrote({ error, rows }: Answer): boolean {
  return !error && rows.at(0)?.[0]?.[0] !== 0;
}

function isSame(a: Buffer | null, b: Buffer | null | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

export function headerOf({ columns }: Answer): string {
  return columns.map(({ name, type }) => `${name} ${nameOf(shapeOf(type))}`).join(' | ');
}

export function linesOf(answer: Answer): string[] {
  if (answer.error) return [`error ${answer.error}: ${answer.message}`];
  const shapes = answer.columns.map(({ type }) => shapeOf(type));
  return [
    `columns ${headerOf(answer)}`,
    ...answer.rows.map((row) => row.map((cell, i) => printValue(cell, shapes[i])).join(' | ')),
  ];
}
