/** Dynamic data masking: checks a column's mask when it is declared, and applies it for roles without `UNMASK`. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { MaskCall } from '../../cql/ast.ts';
import { argumentsOf, type Mask } from '../../schema/masks.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import type { PlanContext } from '../context.ts';
import { NATIVE_FUNCTIONS } from '../functions/catalog.ts';
import { type Argument, fitOf } from '../functions/function.ts';
import { MASKING_FUNCTIONS } from '../functions/masking.ts';
import { resolveFunction } from '../functions/resolve.ts';
import type { Reading } from '../select/reading.ts';
import { checkMaskingEnabled } from '../strict/limits.ts';
import { analyze } from '../terms/term.ts';
import type { Values } from '../write/premises.ts';
import type { User } from './gate.ts';

type Value = Buffer | null;

export function declaredMask(
  call: MaskCall | undefined,
  { name: column, type }: Pick<Column, 'name' | 'type'>,
  table: Pick<Table, 'keyspace' | 'name'>,
  context: PlanContext,
): Mask | undefined {
  if (!call) return undefined;
  checkMaskingEnabled(context.limits);
  const { keyspace = 'system', name } = call.function;
  const place = { keyspace: table.keyspace, table: table.name };
  const args = call.args.map((arg) => analyze(arg, { ...place, context, selection: undefined }));
  const text = `${call.function.keyspace === undefined ? '' : `${keyspace}.`}${name}(${args.map((arg) => arg.text).join(', ')})`;
  if (keyspace !== 'system' || !NATIVE_FUNCTIONS.has(name)) {
    throw new InvalidRequestError(
      `Unable to find masking function for ${column}, no declared function matches the signature ${text}`,
    );
  }
  const found = resolveFunction({ name, args: [argumentOf(type), ...args], receiver: type, table: undefined })!;
  if (!(name in MASKING_FUNCTIONS)) {
    const kind = found.kind === 'aggregate' ? 'Aggregate' : 'Not-masking';
    throw new InvalidRequestError(`${kind} function ${text} cannot be used for masking table columns`);
  }
  if (found.returns.cql !== type.cql) {
    throw new InvalidRequestError(
      `Masking function ${text} return type is ${found.returns.cql}. This is different to the type of the masked column ${column} of type ${type.cql}. Masking functions can only be attached to table columns if they return the same data type as the masked column.`,
    );
  }
  const values = args.map((arg, i) => {
    const { constant } = arg.plan({ ...place, name: column, type: found.parameters[i + 1] });
    if (constant === undefined) throw new InvalidRequestError(`The arguments of the mask ${text} must be constants`);
    return constant && constant.toString('hex');
  });
  const mask = { function: name, args: values };
  // Such as a padding of two characters, which would otherwise fail every read.
  try {
    maskerOf(mask, type)(null);
  } catch (error) {
    throw error instanceof RangeError ? new InvalidRequestError(error.message) : error;
  }
  return mask;
}

/** Reads a column of the row at hand, as the one who asks may see it. */
export function visibleValue(column: Column, table: Table): (reading: Reading) => Value {
  if (!column.mask) return ({ row }) => row.value(column);
  const masked = maskerOf(column.mask, column.type);
  return ({ row, options: { user } }) =>
    !user || user.rights.unmasks(table) ? row.value(column) : masked(row.value(column));
}

/** The rows that refuted a condition, as the one who asks may see them. */
export function visibleRows(
  rows: readonly Values[],
  shown: readonly Column[],
  table: Table,
  user: User | undefined,
): readonly Values[] {
  if (!user || user.rights.unmasks(table)) return rows;
  return rows.map((row) => {
    const visible: Values = new Map();
    for (const column of shown) {
      const value = row.get(column) ?? null;
      const seen = column.mask ? maskerOf(column.mask, column.type)(value) : value;
      if (seen) visible.set(column, seen);
    }
    return visible;
  });
}

function maskerOf(mask: Mask, type: DataType): (value: Value) => Value {
  const rest = argumentsOf(mask, type);
  const args = [type, ...rest.map((arg) => arg.type)].map(argumentOf);
  const scalar = MASKING_FUNCTIONS[mask.function]({ name: mask.function, args, receiver: type, table: undefined });
  const values = rest.map((arg) => arg.value);
  return (value) => scalar.run([value, ...values]);
}

function argumentOf(type: DataType): Argument {
  return { text: type.cql, preferredType: type, fit: (receiver) => fitOf(type, receiver) };
}
