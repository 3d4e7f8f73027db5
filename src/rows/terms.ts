/** The terms under which an index files values. Writes and lookups both take them from here. */
import { InvalidRequestError } from '../base/errors.ts';
import { analysisOf, type Index, similarityOf } from '../schema/indexes.ts';
import type { Column, Table } from '../schema/table.ts';
import type { DataType, Element } from '../types/data-type.ts';
import { sortKeyOf } from '../types/order.ts';
import { checkedFloatsOf } from './vectors.ts';

/** Changes a text into the form in which it is compared. */
export type Fold = (value: Buffer) => Buffer;

const MAX_LEGACY_TERM_BYTES = 0xffff - 1;
const UNORDERED_TYPES = new Set(['text', 'ascii', 'boolean', 'uuid']);
/** Letters that have an ASCII spelling, and no decomposition that gives it. */
const SPELLINGS = new Map(
  'ßss ẞSS æae ÆAE œoe ŒOE øo ØO đd ĐD ðd ÐD þth ÞTH łl ŁL ħh ĦH ŧt ŦT ŋn ŊN ıi ĸq ƒf ‘\' ’\' “" ”" –- —-'
    .split(' ')
    .map((pair) => [pair[0], pair.slice(1)]),
);

export class Terms {
  readonly column: Column;
  /** Whether the index answers `<` and `>`. */
  readonly ranged: boolean;
  readonly isVector: boolean;
  readonly fold: Fold | undefined;
  private readonly keyTerm: (value: Buffer) => string;
  private readonly valueTerm: (value: Buffer) => string;

  constructor(
    table: Table,
    readonly index: Index,
  ) {
    const { type } = (this.column = table.columnsByName.get(index.column)!);
    const termType = termTypeOf(type, index);
    const fold = (this.fold = foldOf(index, termType));
    const ordered = sortKeyOf(termType);
    this.isVector = isVectorIndex(index, type);
    this.ranged = index.kind === 'sai' && index.target === 'simple' && type.kind === 'native';
    this.ranged &&= !UNORDERED_TYPES.has(type.cql);
    this.keyTerm = type.kind === 'map' && index.target === 'entries' ? sortKeyOf(type.key) : () => '';
    if (this.isVector) this.valueTerm = (value) => value.toString('latin1');
    else this.valueTerm = fold ? (value) => ordered(fold(value)) : ordered;
  }

  /** The term of a whole value, of one key or value of a collection, or with `key` of a map's entry. */
  of(value: Buffer, key?: Buffer): string {
    return key ? this.keyTerm(key) + this.valueTerm(value) : this.valueTerm(value);
  }

  ofElement(element: Element): string {
    return this.of(indexedPart(this.index, this.column, element), element.path);
  }
}

/** Refuses to write what an index cannot hold. `path` is set for an element of a collection. */
export function checkIndexable(table: Table, column: Column, value: Buffer, path?: Buffer): void {
  for (const index of table.indexes) {
    if (index.column !== column.name) continue;
    if (isVectorIndex(index, column.type) && value.length > 0) checkedFloatsOf(value, similarityOf(index));
    const { length } = path ? indexedPart(index, column, { path, value }) : value;
    const size = length + (path && index.target === 'entries' ? path.length : 0);
    if (index.kind === 'legacy' && size > MAX_LEGACY_TERM_BYTES) {
      throw new InvalidRequestError(
        `Cannot index value of size ${size} for index ${index.name} on ${table.keyspace}.${table.name}(${column.name}) ` +
          `(maximum allowed size=${MAX_LEGACY_TERM_BYTES + 1})`,
      );
    }
  }
}

export function isVectorIndex({ kind }: Index, type: DataType): boolean {
  return kind === 'sai' && type.kind === 'vector';
}

function indexedPart({ target }: Index, { type }: Column, { path, value }: Element): Buffer {
  return target === 'keys' || type.kind === 'set' ? path : value;
}

function termTypeOf(type: DataType, { target }: Index): DataType {
  if (target === 'simple' || target === 'full') return type;
  if (type.kind === 'map') return target === 'keys' ? type.key : type.value;
  return type.kind === 'list' || type.kind === 'set' ? type.element : type;
}

function foldOf(index: Index, type: DataType): Fold | undefined {
  const { caseSensitive, normalize, ascii } = analysisOf(index);
  const isText = (type.cql === 'text' || type.cql === 'ascii') && index.target !== 'entries';
  if (!isText || (caseSensitive && !normalize && !ascii)) return undefined;
  return (value) => {
    let text = value.toString();
    if (!caseSensitive) text = text.toLowerCase();
    if (normalize) text = text.normalize('NFC');
    return Buffer.from(ascii ? text.replace(/\P{ASCII}/gu, inAscii) : text);
  };
}

function inAscii(letter: string): string {
  const bare = letter.normalize('NFKD').replace(/\p{M}/gu, '');
  const spelled = bare.replace(/\P{ASCII}/gu, (part) => SPELLINGS.get(part) ?? part);
  return /^\p{ASCII}+$/u.test(spelled) ? spelled : letter;
}
