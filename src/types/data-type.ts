/** What every CQL type provides. Values are always the bytes of the native protocol. */
import type { Writer } from '../base/writer.ts';

export interface DataType {
  /** As CQL writes it: `frozen<map<int, text>>`. */
  readonly cql: string;
  /** Set where a column of this type keeps each element as a cell of its own. */
  readonly multiCell: MultiCell | undefined;
  /** Throws an `InvalidRequestError` unless the bytes are a value of this type. */
  validate(value: Buffer): void;
  /**
   * Appends a form of a valid value whose byte order is the type's order. No form is a prefix of another, and the
   * first byte is neither 0x00 nor 0xff, which keys keep for bounds.
   */
  writeOrdered(value: Buffer, out: Writer): void;
}

/** One cell of a collection or user type that is not frozen. */
export interface Element {
  /** A map's key, a set's member, a list's timeuuid or a field's smallint position. */
  readonly path: Buffer;
  /** Empty in a set. */
  readonly value: Buffer;
}

export interface MultiCell {
  readonly pathType: DataType;
  /** Appends the whole value, given at least one element, in path order. */
  assemble(elements: readonly Element[], out: Writer): void;
}
