/** A second reading of QUERY, EXECUTE and BATCH, from the protocol's specification, to hold the server's against. */
import { isUtf8 } from 'node:buffer';
import { CONSISTENCY_LEVELS } from '../../src/base/consistency.ts';
import { type BoundValue, type QueryOptions, UNSET } from '../../src/query/api.ts';
import { Cursor, Op } from '../protocol/wire.ts';

/** A statement is its text, or its id in hex. */
export type Call = readonly [statement: string, values: readonly BoundValue[]];

class Malformed extends Error {}

class Fields extends Cursor {
  override take(length: number): Buffer {
    if (length < 0 || length > this.rest.length) throw new Malformed();
    return super.take(length);
  }

  text(length: number): string {
    const bytes = this.take(length);
    if (!isUtf8(bytes)) throw new Malformed();
    return bytes.toString();
  }

  values(version: number, names?: string[]): BoundValue[] {
    return Array.from({ length: this.short() }, () => {
      names?.push(this.text(this.short()));
      const length = this.int();
      if (length === -1 || (length < 0 && version === 3)) return null;
      return length === -2 ? UNSET : this.take(length);
    });
  }

  options(version: number) {
    const consistency = CONSISTENCY_LEVELS[this.short()];
    const flags = version === 5 ? this.int() : this.take(1)[0];
    const given = <T>(bit: number, read: () => T) => (flags & (1 << bit) ? read() : undefined);
    const names = given(0, () => given(6, (): string[] => []));
    return {
      consistency,
      names,
      values: given(0, () => this.values(version, names)) ?? [],
      pageSize: Math.max(given(2, this.int) ?? 0, 0),
      pagingState: given(3, () => this.bytes()) ?? undefined,
      serialConsistency: given(4, () => CONSISTENCY_LEVELS[this.short()]),
      timestamp: given(5, () => this.take(8).readBigInt64BE()),
      keyspace: given(7, () => this.text(this.short())),
      nowSeconds: given(8, () => this.take(4).readUInt32BE()),
    };
  }
}

/** All that a request asks for, in a form that can be compared. */
export function meaning(calls: readonly Call[], options: Omit<QueryOptions, 'trace'>): unknown[] {
  const { consistency, names, pageSize, pagingState, serialConsistency, timestamp, nowSeconds } = options;
  return [calls, consistency, names, pageSize, pagingState, serialConsistency, timestamp?.toString(), nowSeconds];
}

/** Nothing if the body is malformed. */
export function meaningOf(version: number, opcode: number, body: Buffer): unknown[] | undefined {
  const fields = new Fields(body);
  const statement = (isId: boolean) => (isId ? fields.shortBytes().toString('hex') : fields.text(fields.int()));
  try {
    if (opcode === Op.BATCH) {
      fields.take(1);
      const entry = (): Call => [statement(fields.take(1)[0] === 1), fields.values(version)];
      return meaning(Array.from({ length: fields.short() }, entry), fields.options(version));
    }
    const source = statement(opcode === Op.EXECUTE);
    if (opcode === Op.EXECUTE && version === 5) fields.shortBytes();
    const options = fields.options(version);
    return meaning([[source, options.values]], options);
  } catch (error) {
    if (error instanceof Malformed) return undefined;
    throw error;
  }
}
