/** Reads the values and options that end a QUERY, an EXECUTE or a BATCH. */
import { ProtocolError } from '../base/errors.ts';
import type { Int64 } from '../base/int64.ts';
import type { User } from '../query/access/gate.ts';
import { type BoundValue, type QueryOptions, type Trace, UNSET } from '../query/api.ts';
import type { BodyReader } from './body-reader.ts';

const VALUES = 0x01;
const SKIP_METADATA = 0x02;
const PAGE_SIZE = 0x04;
const PAGING_STATE = 0x08;
const SERIAL_CONSISTENCY = 0x10;
const TIMESTAMP = 0x20;
const NAMES = 0x40;
const KEYSPACE = 0x80;
const NOW_IN_SECONDS = 0x100;

const MIN_LONG = -(2n ** 63n);
const NO_VALUES: readonly BoundValue[] = [];

export interface QueryParameters extends QueryOptions {
  readonly skipMetadata: boolean;
  /** Stands in for the connection's keyspace. */
  readonly keyspace: string | undefined;
  trace: Trace | undefined;
}

export function readParameters(body: BodyReader, version: number, user: User | undefined): QueryParameters {
  const consistency = body.consistency();
  const flags = version >= 5 ? body.i32() : body.u8();
  const names = flags & VALUES && flags & NAMES ? [] : undefined;
  const values = flags & VALUES ? readValues(body, version, names) : NO_VALUES;
  const pageSize = flags & PAGE_SIZE ? readPageSize(body) : 0;
  const pagingState = flags & PAGING_STATE ? body.bytes() : undefined;
  return {
    consistency,
    values,
    names,
    pageSize,
    pagingState,
    serialConsistency: flags & SERIAL_CONSISTENCY ? body.consistency() : undefined,
    timestamp: flags & TIMESTAMP ? readTimestamp(body) : undefined,
    keyspace: flags & KEYSPACE ? body.string() : undefined,
    nowSeconds: flags & NOW_IN_SECONDS ? body.i32() >>> 0 : undefined,
    skipMetadata: (flags & SKIP_METADATA) !== 0,
    trace: undefined,
    user,
  };
}

/** Given `names`, each value follows its name, which is added there. */
export function readValues(body: BodyReader, version: number, names?: string[]): BoundValue[] {
  const count = body.u16();
  // oxlint-disable-next-line unicorn/no-new-array -- An array that grows by pushing reserves 17 slots.
  const values = new Array<BoundValue>(count);
  for (let i = 0; i < count; i++) {
    names?.push(body.string());
    const length = body.i32();
    if (length >= 0) values[i] = body.raw(length);
    else if (length === -1 || version < 4) values[i] = null;
    else if (length === -2) values[i] = UNSET;
    else throw new ProtocolError(`Invalid value length ${length}`);
  }
  return values;
}

function readPageSize(body: BodyReader): number {
  const pageSize = body.i32();
  if (pageSize === 0) throw new ProtocolError('The page size cannot be 0');
  return Math.max(pageSize, 0);
}

function readTimestamp(body: BodyReader): Int64 {
  const timestamp = body.i64();
  if (timestamp === MIN_LONG) {
    throw new ProtocolError(
      `Out of bound timestamp, must be in [${MIN_LONG + 1n}, ${-MIN_LONG - 1n}] (got ${MIN_LONG})`,
    );
  }
  return timestamp;
}
