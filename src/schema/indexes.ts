/** The definition of a secondary index. It is immutable, and its column can be neither dropped nor renamed. */
import { quoteIdentifier } from '../types/identifier.ts';
import type { SubOptions } from './setting.ts';

/** What is indexed of the column: `simple` and `full` are its whole value, the others parts of a collection. */
export type IndexTarget = 'simple' | 'full' | 'values' | 'keys' | 'entries';

export interface Index {
  /** A UUID. An index that is dropped and created again gets another. */
  readonly id: string;
  readonly name: string;
  readonly kind: 'legacy' | 'sai';
  /** The column's name. */
  readonly column: string;
  readonly target: IndexTarget;
  /** Valid, and spelled as they were given, in any case. Those of a storage-attached index include `class_name`. */
  readonly options: SubOptions;
}

export type Similarity = 'cosine' | 'dot_product' | 'euclidean';

/** How text is changed before it is indexed or looked up. */
export interface Analysis {
  readonly caseSensitive: boolean;
  readonly normalize: boolean;
  readonly ascii: boolean;
}

export function analysisOf({ options }: Index): Analysis {
  const flag = (name: string, otherwise: boolean) => (name in options ? /^true$/i.test(options[name]) : otherwise);
  return {
    caseSensitive: flag('case_sensitive', true),
    normalize: flag('normalize', false),
    ascii: flag('ascii', false),
  };
}

export function similarityOf({ options }: Pick<Index, 'options'>): Similarity {
  return (options.similarity_function?.toLowerCase() ?? 'cosine') as Similarity;
}

/** As CQL writes it: `v`, or `keys(m)`. */
export function targetText({ column, target }: Pick<Index, 'column' | 'target'>): string {
  return target === 'simple' ? quoteIdentifier(column) : `${target}(${quoteIdentifier(column)})`;
}
