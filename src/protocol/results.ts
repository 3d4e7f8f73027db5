/** Encodes the body of a RESULT in one version of the protocol. A prepared statement's columns are encoded only once. */
import { createHash } from 'node:crypto';
import { compareSlices, Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { ColumnSpec, Result, RowsResult, SchemaChange, Statement } from '../query/api.ts';
import type { Version } from './envelope.ts';
import { writeShortBytes, writeString } from './notation.ts';
import { writeTypeOption } from './type-option.ts';

const KINDS = { void: 1, rows: 2, keyspace: 3, prepared: 4, schema: 5 } as const;

const ONE_TABLE = 0x1;
const MORE_PAGES = 0x2;
const NO_METADATA = 0x4;
const METADATA_CHANGED = 0x8;

/** What a client says that it knows of a result's columns. */
export interface KnownColumns {
  readonly skipMetadata: boolean;
  /** Given with each EXECUTE from version 5 on. */
  readonly metadataId: Slice | undefined;
}

function flagsOf(columns: readonly ColumnSpec[]): number {
  const [first] = columns;
  const oneTable = columns.every(({ keyspace, table }) => keyspace === first.keyspace && table === first.table);
  return oneTable && columns.length > 0 ? ONE_TABLE : 0;
}

function writeSpecs(columns: readonly ColumnSpec[], flags: number, version: Version, out: Writer): void {
  for (let i = 0; i < columns.length; i++) {
    const { keyspace, table, name, type } = columns[i];
    if (i === 0 || flags !== ONE_TABLE) {
      writeString(keyspace, out);
      writeString(table, out);
    }
    writeString(name, out);
    writeTypeOption(type, version, out);
  }
}

class Metadata {
  readonly flags: number;
  readonly specs: Slice;
  private digest: Slice | undefined = undefined;

  constructor(columns: readonly ColumnSpec[], version: Version) {
    const out = new Writer();
    this.flags = flagsOf(columns);
    writeSpecs(columns, this.flags, version, out);
    this.specs = out.cut();
  }

  get id(): Slice {
    return (this.digest ??= Slice.of(createHash('md5').update(this.specs.toBuffer()).digest()));
  }
}

export class ResultEncoder {
  private readonly encoded = new WeakMap<readonly ColumnSpec[], Metadata>();

  constructor(readonly version: Version) {}

  write(result: Result, known: KnownColumns, out: Writer): void {
    if (result.kind === 'rows') return this.writeRows(result, known, out);
    out.i32(KINDS[result.kind]);
    if (result.kind === 'keyspace') writeString(result.keyspace, out);
    else if (result.kind === 'schema') writeSchemaChange(result, out);
  }

  writePrepared(id: Buffer, { variables, partitionKeyIndexes, columns }: Statement, out: Writer): void {
    const bound = new Metadata(variables, this.version);
    const returned = this.metadataOf(columns);
    out.i32(KINDS.prepared);
    writeShortBytes(id, out);
    if (this.version >= 5) writeShortBytes(returned.id.toBuffer(), out);

    out.i32(bound.flags);
    out.i32(variables.length);
    if (this.version >= 4) {
      const indexes = bound.flags & ONE_TABLE ? partitionKeyIndexes : [];
      out.i32(indexes.length);
      for (const index of indexes) out.u16(index);
    }
    out.slice(bound.specs);

    out.i32(columns.length > 0 ? returned.flags : NO_METADATA);
    out.i32(columns.length);
    out.slice(returned.specs);
  }

  private writeRows(result: RowsResult, { skipMetadata, metadataId }: KnownColumns, out: Writer): void {
    const { columns, pagingState } = result;
    // An entry for every statement that runs once would cost the garbage collector more than the statement does.
    const metadata = metadataId ? this.metadataOf(columns) : this.encoded.get(columns);
    const changed = metadata && metadataId && compareSlices(metadataId, metadata.id) !== 0;
    const skip = skipMetadata && !changed;
    const flags = skip ? NO_METADATA : (metadata?.flags ?? flagsOf(columns));
    out.i32(KINDS.rows);
    out.i32(flags | (pagingState ? MORE_PAGES : 0) | (changed ? METADATA_CHANGED : 0));
    out.i32(columns.length);
    if (pagingState) {
      out.i32(pagingState.length);
      out.raw(pagingState);
    }
    if (changed) writeShortBytes(metadata.id.toBuffer(), out);
    if (!skip) {
      if (metadata) out.slice(metadata.specs);
      else writeSpecs(columns, flags, this.version, out);
    }
    out.i32(result.rowCount);
    out.slice(result.rows);
  }

  private metadataOf(columns: readonly ColumnSpec[]): Metadata {
    let metadata = this.encoded.get(columns);
    if (!metadata) this.encoded.set(columns, (metadata = new Metadata(columns, this.version)));
    return metadata;
  }
}

export function writeSchemaChange({ change, target, keyspace, name }: SchemaChange, out: Writer): void {
  writeString(change, out);
  writeString(target, out);
  writeString(keyspace, out);
  if (target !== 'KEYSPACE') writeString(name, out);
}
