/** `writetime`, `maxwritetime` and `ttl`: selectors that tell of a value's cells. */
import { InvalidRequestError } from '../../base/errors.ts';
import { Writer } from '../../base/writer.ts';
import type { Written } from '../../rows/read.ts';
import { isKeyColumn } from '../../schema/table.ts';
import { writePart } from '../../types/packing.ts';
import { BIGINT, INT, listOf } from '../../types/types.ts';
import { type Expression, typedExpression } from '../terms/expression.ts';
import type { Cells, Part } from './parts.ts';
import type { Reading } from './reading.ts';

export function cellFact(kind: 'writetime' | 'maxwritetime' | 'ttl', part: Part): Expression {
  const { column } = part;
  if (column && isKeyColumn(column)) {
    throw new InvalidRequestError(`Cannot use selection function ${kind} on PRIMARY KEY part ${column.name}`);
  }
  const type = kind === 'ttl' ? INT : BIGINT;
  const isList = part.type.multiCell !== undefined && part.type.kind !== 'native' && kind !== 'maxwritetime';
  const factOf = kind === 'ttl' ? ttlOf : writetimeOf;
  return typedExpression(`${kind}(${part.text})`, isList ? listOf(type) : type, () => {
    const { cells } = part.plan();
    return {
      evaluate(reading: Reading) {
        const found = cells(reading);
        if (!isList || found.length === 0) return factOf(latest(found), reading);
        // Unlike any other list, this one can hold nulls.
        const out = new Writer();
        out.i32(found.length);
        for (const cell of found) writePart(factOf(cell, reading), out);
        return out.cutBuffer();
      },
    };
  });
}

function latest(cells: Cells): Written | undefined {
  let best: Written | undefined;
  for (const cell of cells) if (cell && (!best || cell.timestamp > best.timestamp)) best = cell;
  return best;
}

function writetimeOf(cell: Written | undefined): Buffer | null {
  return cell ? BIGINT.encode(BigInt(cell.timestamp)) : null;
}

function ttlOf(cell: Written | undefined, { nowSeconds }: Reading): Buffer | null {
  return cell?.expiresAt ? INT.encode(cell.expiresAt - nowSeconds) : null;
}
