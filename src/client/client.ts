/** A session with one node, ours or Cassandra's. A lost connection fails its requests, and the next one opens another. */
import { type Consistency, CONSISTENCY_LEVELS } from '../base/consistency.ts';
import type { Writer } from '../base/writer.ts';
import { Flag, Opcode } from '../protocol/envelope.ts';
import { writeShortBytes } from '../protocol/notation.ts';
import { quoteIdentifier } from '../types/identifier.ts';
import { writePart } from '../types/packing.ts';
import { Connection, type Endpoint, type Response } from './connection.ts';
import { ErrorCode, hasCode } from './errors.ts';
import { type Prepared, readPrepared, readResult, recordsOf, type Result } from './results.ts';

const Has = { VALUES: 0x01, PAGE_SIZE: 0x04, PAGING_STATE: 0x08, SERIAL: 0x10, TIMESTAMP: 0x20 } as const;
const BATCH_TYPES = { unlogged: 1, counter: 2 } as const;
const BY_ID = 1;
const UNSET_LENGTH = -2;

export type BatchType = keyof typeof BATCH_TYPES;

/** `undefined` leaves a marker unset. */
export type Value = Buffer | null | undefined;

export interface Bound {
  readonly prepared: Prepared;
  readonly values: readonly Value[];
}

export interface RequestOptions {
  readonly consistency: Consistency;
  readonly serialConsistency?: Consistency;
  readonly pageSize?: number;
  readonly pagingState?: Buffer;
  readonly tracing?: boolean;
}

export class Client {
  keyspace: string | undefined;
  private reopening: Promise<void> | undefined;
  private closed = false;
  private lastTimestamp = 0;

  private constructor(
    readonly endpoint: Endpoint,
    private connection: Connection,
  ) {}

  static async connect(endpoint: Endpoint): Promise<Client> {
    return new Client(endpoint, await Connection.open(endpoint));
  }

  /** Microseconds that only ever rise, so writes take effect in the order of their sending, however they arrive. */
  nextTimestamp(): number {
    // Only the first is finer than a millisecond, and only the second counts the time that the machine slept.
    const now = Math.max(Math.floor((performance.timeOrigin + performance.now()) * 1000), Date.now() * 1000);
    return (this.lastTimestamp = Math.max(now, this.lastTimestamp + 1));
  }

  async query(text: string, options: RequestOptions = { consistency: 'ONE' }): Promise<Result> {
    const write = (out: Writer) => this.writeQuery(text, options, out);
    const result = readResult(await this.send(Opcode.QUERY, write, options.tracing ? Flag.TRACING : 0));
    this.keyspace = result.keyspace ?? this.keyspace;
    return result;
  }

  /** All the rows of a small result, as objects. */
  async records<Shape>(text: string): Promise<Shape[]> {
    return recordsOf<Shape>(await this.query(text));
  }

  async prepare(text: string): Promise<Prepared> {
    return readPrepared(text, await this.send(Opcode.PREPARE, (out) => writePart(Buffer.from(text), out)));
  }

  execute(bound: Bound, options: RequestOptions): Promise<Result> {
    return this.sendPrepared(Opcode.EXECUTE, [bound], (out) => {
      writeShortBytes(bound.prepared.id, out);
      this.writeOptions(options, bound.values, out);
    });
  }

  batch(type: BatchType, statements: readonly Bound[], consistency: Consistency): Promise<Result> {
    if (statements.length === 1) return this.execute(statements[0], { consistency });
    return this.sendPrepared(Opcode.BATCH, statements, (out) => {
      out.u8(BATCH_TYPES[type]);
      out.u16(statements.length);
      for (const { prepared, values } of statements) {
        out.u8(BY_ID);
        writeShortBytes(prepared.id, out);
        writeValues(values, out);
      }
      this.writeOptions({ consistency }, undefined, out);
    });
  }

  close(): void {
    this.closed = true;
    this.connection.close();
  }

  private async sendPrepared(opcode: number, statements: readonly Bound[], write: (out: Writer) => void) {
    try {
      return readResult(await this.send(opcode, write));
    } catch (error) {
      if (!hasCode(error, ErrorCode.UNPREPARED)) throw error;
      for (const text of new Set(statements.map(({ prepared }) => prepared.text))) await this.prepare(text);
      return readResult(await this.send(opcode, write));
    }
  }

  private send(opcode: number, write: (out: Writer) => void, flags = 0): Promise<Response> {
    if (!this.connection.failure || this.closed) return this.connection.request(opcode, write, flags);
    this.reopening ??= this.reopen().finally(() => (this.reopening = undefined));
    return this.reopening.then(() => this.connection.request(opcode, write, flags));
  }

  private async reopen(): Promise<void> {
    const { keyspace } = this;
    const connection = await Connection.open(this.endpoint);
    try {
      if (keyspace === undefined) return;
      const use = `USE ${quoteIdentifier(keyspace)}`;
      await connection.request(Opcode.QUERY, (out) => this.writeQuery(use, { consistency: 'ONE' }, out));
    } catch (error) {
      // A keyspace that is gone fails one request, not all that follow.
      if (hasCode(error, ErrorCode.INVALID)) this.keyspace = undefined;
      else connection.close();
      throw error;
    } finally {
      this.connection = connection;
      if (this.closed) connection.close();
    }
  }

  private writeQuery(text: string, options: RequestOptions, out: Writer): void {
    writePart(Buffer.from(text), out);
    this.writeOptions(options, undefined, out);
  }

  private writeOptions(options: RequestOptions, values: readonly Value[] | undefined, out: Writer): void {
    const { consistency, serialConsistency, pageSize, pagingState } = options;
    out.u16(CONSISTENCY_LEVELS.indexOf(consistency));
    out.u8(
      (values ? Has.VALUES : 0) |
        (pageSize ? Has.PAGE_SIZE : 0) |
        (pagingState ? Has.PAGING_STATE : 0) |
        (serialConsistency ? Has.SERIAL : 0) |
        Has.TIMESTAMP,
    );
    if (values) writeValues(values, out);
    if (pageSize) out.i32(pageSize);
    if (pagingState) writePart(pagingState, out);
    if (serialConsistency) out.u16(CONSISTENCY_LEVELS.indexOf(serialConsistency));
    out.i64(this.nextTimestamp());
  }
}

function writeValues(values: readonly Value[], out: Writer): void {
  out.u16(values.length);
  for (const value of values) {
    if (value === undefined) out.i32(UNSET_LENGTH);
    else writePart(value, out);
  }
}
