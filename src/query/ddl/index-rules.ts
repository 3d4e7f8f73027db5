/** What can be indexed, and the options of a storage-attached index. */
import { ConfigurationError, InvalidRequestError } from '../../base/errors.ts';
import type { IndexTarget as TargetAst } from '../../cql/ast.ts';
import { type Index, type IndexTarget, similarityOf } from '../../schema/indexes.ts';
import { isInt, type SubOptions } from '../../schema/setting.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { containsType, DURATION, isCollection, subtypesOf } from '../../types/types.ts';
import { columnOf } from '../context.ts';

const MAX_SAI_COLUMN_NAME = 48;
const ANALYSIS = ['case_sensitive', 'normalize', 'ascii'];
const GRAPH_LIMITS = { maximum_node_connections: 512, construction_beam_width: 3200 };
const VECTOR_OPTIONS = [...Object.keys(GRAPH_LIMITS), 'similarity_function', 'optimize_for'];

export function targetOf({ column: name, part }: TargetAst, table: Table, kind: Index['kind']): IndexTarget {
  const column = columnOf(table, name);
  const target = part === 'simple' && isCollection(column.type) ? 'values' : part;
  const fault = (kind === 'sai' ? nameFault(name) : undefined) ?? targetFault(column, target, table);
  if (fault) throw new InvalidRequestError(fault);
  return target;
}

function nameFault(name: string): string | undefined {
  if (!/^\w+$/.test(name)) return `Column '${name}' contains non-alphanumeric-underscore characters`;
  if (name.length <= MAX_SAI_COLUMN_NAME) return undefined;
  return `Column '${name}' is longer than the permissible name length of ${MAX_SAI_COLUMN_NAME} characters`;
}

function targetFault({ name, type, kind }: Column, target: IndexTarget, table: Table): string | undefined {
  if (containsType(type, (part) => part === DURATION)) {
    const holders = isCollection(type)
      ? 'collections'
      : type.kind === 'tuple'
        ? 'tuples'
        : type.kind === 'udt' && 'UDTs';
    return `Secondary indexes are not supported on ${holders ? `${holders} containing durations` : 'duration columns'}`;
  }
  if (kind === 'partition_key' && table.partitionKey.length === 1) {
    return `Cannot create secondary index on the only partition key column ${name}`;
  }
  if (isCollection(type) && !type.multiCell) {
    if (target === 'full') return undefined;
    return `Cannot create ${target}() index on frozen column ${name}. Frozen collections are immutable and must be fully indexed by using the 'full(${quoteIdentifier(name)})' modifier`;
  }
  if (target === 'full') return 'full() indexes can only be created on frozen collections';
  if (!isCollection(type) && target !== 'simple') {
    return `Cannot create ${target}() index on ${name}. Non-collection columns only support simple indexes`;
  }
  if (type.kind !== 'map' && (target === 'keys' || target === 'entries')) {
    return `Cannot create index on ${target} of column ${name} with non-map type`;
  }
  return type.kind === 'udt' && type.multiCell ? `Cannot create index on non-frozen UDT column ${name}` : undefined;
}

export function checkStorageAttached(index: Index, table: Table): void {
  const { class_name: _, ...options } = index.options;
  const unknown = Object.keys(options).filter((name) => ![...ANALYSIS, ...VECTOR_OPTIONS].includes(name));
  if (unknown.length > 0) {
    throw new ConfigurationError(
      `Properties specified [${unknown.join(', ')}] are not understood by StorageAttachedIndex`,
    );
  }
  const column = columnOf(table, index.column);
  const terms = termTypes(column.type, index.target);
  const isTaken = table.indexes.some(
    (other) => other.kind === 'sai' && other.column === index.column && other.target === index.target,
  );
  const fault = isTaken
    ? `Cannot create more than one storage-attached index on the same column: ${column.name}`
    : (analysisFault(options, column, terms) ?? vectorFault(options, index.name, terms[0]));
  if (fault) throw new InvalidRequestError(fault);
  if (terms.some(({ cql }) => cql === 'blob')) throw new InvalidRequestError('Unsupported type: blob');
}

function termTypes(type: DataType, target: IndexTarget): readonly DataType[] {
  if (target === 'simple' || target === 'full') return [type];
  const parts = subtypesOf(type);
  return target === 'entries' ? parts : target === 'keys' ? parts.slice(0, 1) : parts.slice(-1);
}

function analysisFault(options: SubOptions, column: Column, terms: readonly DataType[]): string | undefined {
  const given = Object.entries(options).filter(([name]) => ANALYSIS.includes(name));
  if (given.length === 0) return undefined;
  if (isKeyColumn(column)) {
    const shown = given.map(([name, value]) => `'${name}': '${value}'`).join(', ');
    return `Analysis options are not supported on primary key columns, but found {${shown}}`;
  }
  if (terms.length > 1 || !['text', 'ascii'].includes(terms[0].cql)) {
    return `CQL type ${terms.length > 1 ? column.type.cql : terms[0].cql} cannot be analyzed.`;
  }
  const wrong = given.find(([, value]) => !/^(true|false)$/i.test(value));
  if (!wrong) return undefined;
  const [name, value] = wrong;
  return value ? `Illegal value for boolean option '${name}': ${value}` : `Empty value for boolean option '${name}'`;
}

function vectorFault(options: SubOptions, index: string, type: DataType): string | undefined {
  if (type.kind !== 'vector') {
    return VECTOR_OPTIONS.some((name) => name in options)
      ? `CQL type ${type.cql} cannot have vector options`
      : undefined;
  }
  for (const [name, most] of Object.entries(GRAPH_LIMITS)) {
    const value = options[name] ?? '1';
    if (!isInt(value) || Number(value) < 1 || Number(value) > most) {
      return `${name} for index ${index} must be an integer from 1 to ${most}, was ${value}`;
    }
  }
  const similarity = similarityOf({ options });
  if (!['cosine', 'dot_product', 'euclidean'].includes(similarity)) {
    return `Similarity function ${similarity.toUpperCase()} was not recognized for index ${index}. Valid values are: EUCLIDEAN, DOT_PRODUCT, COSINE`;
  }
  if (!/^(latency|recall)$/i.test(options.optimize_for ?? 'latency')) {
    return `optimize_for '${options.optimize_for.toUpperCase()}' was not recognized for index ${index}. Valid values are: LATENCY, RECALL`;
  }
  if (type.element.cql !== 'float') return 'SAI ANN indexes are only allowed on vector columns with float elements';
  const isFlat = type.dimension === 1 && similarity === 'cosine';
  return isFlat ? 'Cosine similarity is not supported for single-dimension vectors' : undefined;
}
