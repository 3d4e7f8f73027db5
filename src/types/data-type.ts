/**
 * What every CQL type provides. Values are always the bytes of the native protocol. Most types also allow the empty
 * value, which sorts first; `decode`, `toLiteral` and `writeJson` expect a value for which `isBlank` is false.
 */
import type { Writer } from '../base/writer.ts';
import type { Json } from './json-reader.ts';

export type DataType = NativeType | CollectionType | TupleType | UserType | VectorType;

export type CollectionType = ListType | SetType | MapType;

/** `T` is how JavaScript holds a value. */
export interface TypeBehaviour<T> {
  /** As CQL writes it: `frozen<map<int, text>>`. */
  readonly cql: string;
  /** The native protocol's `[option]` id. Where it is 0, the protocol names the type by `javaClassOf`. */
  readonly protocolId: number;
  /** Set where a column of this type keeps each element as a cell of its own. */
  readonly multiCell: MultiCell | undefined;
  /** The size of an element of this type in a vector, where it has no length prefix. */
  readonly fixedBytes: number | undefined;
  /** Throws an `InvalidRequestError` unless the bytes are a value of this type. */
  validate(value: Buffer): void;
  /**
   * Appends a form of a valid value whose byte order is the type's order. No form is a prefix of another, and the
   * first byte is neither 0x00 nor 0xff, which keys keep for bounds.
   */
  writeOrdered(value: Buffer, out: Writer): void;
  encode(value: T): Buffer;
  decode(value: Buffer): T;
  toLiteral(value: Buffer): string;
  /** Appends the JSON of `bytes[start, end)`. It takes a range so that a collection makes no buffer for each item. */
  writeJson(bytes: Buffer, start: number, end: number, out: Writer): void;
  fromJson(json: NonNullable<Json>): Buffer;
}

export type NativeName =
  | 'ascii'
  | 'bigint'
  | 'blob'
  | 'boolean'
  | 'counter'
  | 'date'
  | 'decimal'
  | 'double'
  | 'duration'
  | 'float'
  | 'inet'
  | 'int'
  | 'smallint'
  | 'text'
  | 'time'
  | 'timestamp'
  | 'timeuuid'
  | 'tinyint'
  | 'uuid'
  | 'varint';

/** There is one object for each, so `===` compares them. */
export interface NativeType<T = unknown> extends TypeBehaviour<T> {
  readonly kind: 'native';
  readonly cql: NativeName;
  /** The class in `org.apache.cassandra.db.marshal` by which drivers and old schemas know it. */
  readonly javaClass: string;
  /** Reads a literal's text, without its quotes or `0x`. */
  parse(text: string): Buffer;
  /** The inverse of `parse`. */
  format(value: Buffer): string;
}

export interface ListType extends TypeBehaviour<Iterable<unknown>> {
  readonly kind: 'list';
  readonly frozen: boolean;
  readonly element: DataType;
}

export interface SetType extends TypeBehaviour<Iterable<unknown>> {
  readonly kind: 'set';
  readonly frozen: boolean;
  readonly element: DataType;
}

export interface MapType extends TypeBehaviour<Iterable<readonly [unknown, unknown]>> {
  readonly kind: 'map';
  readonly frozen: boolean;
  readonly key: DataType;
  readonly value: DataType;
}

export interface TupleType extends TypeBehaviour<readonly unknown[]> {
  readonly kind: 'tuple';
  readonly elements: readonly DataType[];
}

export interface Field {
  readonly name: string;
  readonly type: DataType;
}

/** JavaScript holds a value as its fields in order. */
export interface UserType extends TypeBehaviour<readonly unknown[]> {
  readonly kind: 'udt';
  readonly frozen: boolean;
  readonly keyspace: string;
  readonly name: string;
  readonly fields: readonly Field[];
}

export interface VectorType extends TypeBehaviour<readonly unknown[]> {
  readonly kind: 'vector';
  readonly element: DataType;
  readonly dimension: number;
}

/** One cell of a collection or user type that is not frozen. */
export interface Element {
  /** A map's key, a set's member, a list's timeuuid or a field's smallint position. */
  readonly path: Buffer;
  /** Empty in a set. */
  readonly value: Buffer;
}

/** An element as a read finds it, which can append either part, after its length, without making a buffer. */
export interface StoredElement extends Element {
  writePath(out: Writer): void;
  writeValue(out: Writer): void;
}

export interface MultiCell {
  readonly pathType: DataType;
  /** Appends the whole value, given at least one element, in path order. */
  assemble(elements: readonly StoredElement[], out: Writer): void;
}
