/**
 * One connection of the Node driver that yields cells as wire bytes. The driver's `Client` would hide what scripts
 * check: it retries errors, rounds numbers, reads empty values as null and merges columns of the same name.
 */
import { extend } from 'cassandra-driver/lib/client-options.js';
import Connection from 'cassandra-driver/lib/connection.js';
import { ExecutionOptions } from 'cassandra-driver/lib/execution-options.js';
import { QueryRequest } from 'cassandra-driver/lib/requests.js';
import { types } from 'cassandra-driver';
import type { WireType } from './wire-type.ts';

export interface WireResult {
  readonly columns: readonly { readonly name: string; readonly type: WireType }[];
  readonly rows: readonly (Buffer | null)[][];
  readonly warnings: readonly string[];
}

const PROTOCOL_VERSION = 4;
const READ_TIMEOUT_MS = 60_000;
const MAX_PAGES = 10_000;

export class WireSession {
  /** Decoded, and not yet taken by their responses, which come in the same order. */
  private readonly decoded: (Buffer | null)[] = [];

  private constructor(private readonly connection: Connection) {
    connection.encoder.decode = (bytes) => this.decoded.push(bytes && Buffer.from(bytes));
  }

  static async open(address: string, credentials?: { username: string; password: string }): Promise<WireSession> {
    const options = extend({ contactPoints: [address], credentials, socketOptions: { readTimeout: READ_TIMEOUT_MS } });
    const connection = new Connection(address, PROTOCOL_VERSION, options);
    await connection.openAsync();
    return new WireSession(connection);
  }

  /** Runs a statement to its last page. The server chooses the write timestamp. Several may be in flight. */
  async execute(statement: string, pageSize = 5000): Promise<WireResult> {
    const rows: (Buffer | null)[][] = [];
    const warnings: string[] = [];
    let columns: WireResult['columns'] = [];
    let pageState: Buffer | undefined;
    const options = Object.assign(ExecutionOptions.empty(), {
      getConsistency: () => types.consistencies.one,
      getFetchSize: () => pageSize,
      getPageState: () => pageState,
      getOrGenerateTimestamp: () => null,
    });
    for (let page = 0; page === 0 || pageState; page++) {
      if (page === MAX_PAGES) throw new Error(`No last page after ${MAX_PAGES} pages of ${statement}`);
      const {
        meta,
        flags,
        rows: received = [],
      } = await this.connection.send(new QueryRequest(statement, null, options), options);
      columns = (meta?.columns ?? []) as WireResult['columns'];
      const cells = this.decoded.splice(0, received.length * columns.length);
      for (let at = 0; at < cells.length; at += columns.length) rows.push(cells.slice(at, at + columns.length));
      pageState = meta?.pageState;
      warnings.push(...(flags?.warnings ?? []));
    }
    return { columns, rows, warnings };
  }

  close(): Promise<void> {
    return this.connection.closeAsync();
  }
}
