/** Lays out rows as cqlsh does: as a table, one field to a line, or names in columns. */
import { eastAsianWidth } from 'get-east-asian-width';
import type { Column, Table } from '../client/results.ts';
import type { DataType } from '../types/data-type.ts';
import { jsonOf } from '../types/native.ts';
import { escapeText, formatterFor } from './values.ts';

const Color = { RED: 31, GREEN: 32, YELLOW: 33, BLUE: 34, MAGENTA: 35 } as const;
const SCREEN_WIDTH = 80;

export interface Cell {
  /** With its colour, if any. */
  readonly text: string;
  readonly width: number;
}

export interface Grid {
  readonly header: readonly Cell[];
  readonly rows: readonly (readonly Cell[])[];
}

export function inRed(text: string): string {
  return paint(text, Color.RED);
}

function paint(text: string, color: number): string {
  return `\x1b[0;1;${color}m${text}\x1b[0m`;
}

function widthOf(text: string): number {
  if (!/[^ -~]/.test(text)) return text.length;
  let width = 0;
  for (const char of text) if (!/[\p{Mn}\p{Me}\p{Cf}]/u.test(char)) width += eastAsianWidth(char.codePointAt(0)!);
  return width;
}

function colorOf(type: DataType): number {
  if (type.kind !== 'native') return Color.BLUE;
  return type.cql === 'text' || type.cql === 'ascii' ? Color.YELLOW : type.cql === 'blob' ? Color.MAGENTA : Color.GREEN;
}

export function gridOf({ columns, rows }: Table, colored: boolean): Grid {
  const cell = (text: string, color: number) => ({ text: colored ? paint(text, color) : text, width: widthOf(text) });
  const cellMakers = columns.map(({ type }: Column) => {
    const [format, color] = [formatterFor(type), colorOf(type)];
    return (value: Buffer | null) => (value ? cell(format(value), color) : cell('null', Color.RED));
  });
  return {
    header: columns.map(({ name }) => cell(escapeText(name), Color.MAGENTA)),
    rows: rows.map((row) => row.map((value, i) => cellMakers[i](value))),
  };
}

const gap = (cell: Cell, width: number) => ' '.repeat(width - cell.width);
const rule = (widths: readonly number[]) => `-${widths.map((width) => '-'.repeat(width)).join('-+-')}-\n`;
const widest = (cells: readonly Cell[]) => cells.reduce((most, { width }) => Math.max(most, width), 0);

export function tableText({ header, rows }: Grid, withHeader: boolean): string {
  const widths = header.map((name, i) => Math.max(name.width, widest(rows.map((row) => row[i]))));
  const names = header.map((name, i) => name.text + gap(name, widths[i])).join(' | ');
  const lines = rows.map((row) => ` ${row.map((cell, i) => gap(cell, widths[i]) + cell.text).join(' | ')}\n`);
  return (withHeader ? ` ${names.trimEnd()}\n${rule(widths)}` : '') + lines.join('');
}

export function expandedText({ header, rows }: Grid, rowsBefore: number): string {
  const widths = [widest(header), widest(rows.flat())];
  const field = (cell: Cell, i: number) => ` ${header[i].text}${gap(header[i], widths[0])} | ${cell.text}\n`;
  return rows.map((row, i) => `@ Row ${rowsBefore + i + 1}\n${rule(widths)}${row.map(field).join('')}\n`).join('');
}

/** One object to a line, with values as `SELECT JSON` has them. */
export function jsonLines({ columns, rows }: Table): string {
  const field = (value: Buffer | null, i: number) => {
    const { name, type } = columns[i];
    // Only the `ttl()` of a collection can hold a null, which a stored list cannot.
    const isTimes = value && type.kind === 'list' && /^(ttl|writetime)\(/.test(name);
    return `${JSON.stringify(name)}: ${isTimes ? formatterFor(type)(value) : jsonOf(type, value)}`;
  };
  return rows.map((row) => `{${row.map(field).join(', ')}}\n`).join('');
}

/** Down and then across, in as few lines as fit the screen. */
export function columnsText(names: readonly string[]): string {
  for (let height = 1; height <= names.length; height++) {
    const columns = Array.from({ length: Math.ceil(names.length / height) }, (_, i) =>
      names.slice(i * height, (i + 1) * height),
    );
    const widths = columns.map((column) => Math.max(...column.map((name) => name.length)));
    if (columns.length > 1 && widths.reduce((sum, width) => sum + width + 2, -2) > SCREEN_WIDTH) continue;
    const line = (row: number) =>
      columns.flatMap((column, i) => column.at(row)?.padEnd(columns.length > 1 ? widths[i] : 0) ?? []).join('  ');
    return columns[0].map((_, row) => `${line(row)}\n`).join('');
  }
  return '<empty>\n';
}
