/**
 * The syntax tree of a CQL statement. Names are final: folded to lower case unless they were quoted. Lists keep the
 * order of the text, duplicates included, for planners to judge.
 */

import type { Access } from './access-ast.ts';

/** A table, type, function, index or view. */
export interface QualifiedName {
  readonly keyspace: string | undefined;
  readonly name: string;
}

// Types

export type TypeName =
  /** `name` is in lower case, and `varchar` stays as written. */
  | { readonly kind: 'native'; readonly name: string }
  | { readonly kind: 'list' | 'set'; readonly element: TypeName }
  | { readonly kind: 'map'; readonly key: TypeName; readonly value: TypeName }
  | { readonly kind: 'tuple'; readonly elements: readonly TypeName[] }
  | { readonly kind: 'vector'; readonly element: TypeName; readonly dimension: number }
  | { readonly kind: 'frozen'; readonly inner: TypeName }
  | ({ readonly kind: 'user' } & QualifiedName)
  /** A Java class name, written as a string. */
  | { readonly kind: 'custom'; readonly className: string };

// Terms and selectors

export type ConstantType = 'string' | 'integer' | 'float' | 'boolean' | 'duration' | 'uuid' | 'hex';

export interface Constant {
  readonly kind: 'constant';
  readonly type: ConstantType;
  /**
   * A string's content, without quotes or escapes. Any other as written, with its sign or its `0x`, except that the
   * special floats are always spelled `NaN`, `Infinity` and `-Infinity`.
   */
  readonly text: string;
}

export interface Marker {
  readonly kind: 'marker';
  /** Its place among the statement's markers, from 0. */
  readonly index: number;
  /** Set for `:name`. */
  readonly name: string | undefined;
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';

/** The forms that terms and selectors share, made of `E['part']`: the wrapper lets the types refer to themselves. */
export type Compound<E extends { part: unknown }> =
  /** `[a, b]`: a list or a vector. */
  | { readonly kind: 'list'; readonly elements: readonly E['part'][] }
  /** `{a, b}`, and `{}`, which may also be an empty map. */
  | { readonly kind: 'set'; readonly elements: readonly E['part'][] }
  /** `(a, b)`. With one element it may be mere parentheses: the receiving type decides. */
  | { readonly kind: 'tuple'; readonly elements: readonly E['part'][] }
  /** `{a: b}`. In a selector whose keys are all columns, it may be a user type's value. */
  | { readonly kind: 'map'; readonly entries: readonly (readonly [key: E['part'], value: E['part']])[] }
  /** `token(…)` too. */
  | { readonly kind: 'call'; readonly function: QualifiedName; readonly args: readonly E['part'][] }
  /** `(type) operand` */
  | { readonly kind: 'hint'; readonly type: TypeName; readonly operand: E['part'] }
  /** `CAST(operand AS type)`, to a native type. */
  | { readonly kind: 'cast'; readonly type: TypeName; readonly operand: E['part'] }
  | { readonly kind: 'negation'; readonly operand: E['part'] }
  | {
      readonly kind: 'arithmetic';
      readonly operator: ArithmeticOperator;
      readonly left: E['part'];
      readonly right: E['part'];
    };

type Atom =
  | Constant
  | Marker
  | { readonly kind: 'null' }
  /** `{field: value}` */
  | { readonly kind: 'fields'; readonly fields: readonly (readonly [name: string, value: Term])[] };

export type Term = Atom | Compound<{ part: Term }>;

/** Every `Term` is a `Selector` too. */
export type Selector =
  | Atom
  | Compound<{ part: Selector }>
  | { readonly kind: 'column'; readonly name: string; readonly quoted: boolean }
  /** `count(*)`. `count(1)` is a call. */
  | { readonly kind: 'count-rows' }
  /** The operand is a column, or an element or slice of one. */
  | { readonly kind: 'writetime' | 'maxwritetime' | 'ttl'; readonly operand: Selector }
  | { readonly kind: 'field'; readonly operand: Selector; readonly field: string }
  | { readonly kind: 'element'; readonly operand: Selector; readonly key: Term }
  | {
      readonly kind: 'slice';
      readonly operand: Selector;
      readonly from: Term | undefined;
      readonly to: Term | undefined;
    };

// WHERE and IF

export type Comparison = '=' | '<' | '<=' | '>' | '>=' | '!=';

/** `IN (a, b)`, or `IN ?` for the whole list. */
export type InValues = { readonly kind: 'values'; readonly terms: readonly Term[] } | Marker;

export type Relation =
  | {
      readonly kind: 'compare';
      readonly column: string;
      readonly operator: Comparison | 'CONTAINS' | 'CONTAINS KEY' | 'LIKE';
      readonly value: Term;
    }
  | { readonly kind: 'in'; readonly column: string; readonly values: InValues }
  | { readonly kind: 'not-null'; readonly column: string }
  /** `column[key] = value` */
  | {
      readonly kind: 'element';
      readonly column: string;
      readonly key: Term;
      readonly operator: Comparison;
      readonly value: Term;
    }
  | { readonly kind: 'token'; readonly columns: readonly string[]; readonly operator: Comparison; readonly value: Term }
  /** `(a, b) > (1, 2)`. The value is a tuple or a marker. */
  | { readonly kind: 'tuple'; readonly columns: readonly string[]; readonly operator: Comparison; readonly value: Term }
  /** `(a, b) IN ((1, 2), (3, 4))`. Each value is a tuple or a marker. */
  | { readonly kind: 'tuple-in'; readonly columns: readonly string[]; readonly values: InValues }
  /** `expr(index, value)` */
  | { readonly kind: 'index-expression'; readonly index: QualifiedName; readonly value: Term };

/** A column, or a part of one, that a statement sets, deletes or tests. */
export type Target =
  | { readonly kind: 'column'; readonly column: string }
  | { readonly kind: 'element'; readonly column: string; readonly key: Term }
  | { readonly kind: 'field'; readonly column: string; readonly field: string };

export type Condition = { readonly target: Target } & (
  | { readonly operator: Comparison | 'CONTAINS' | 'CONTAINS KEY'; readonly value: Term }
  | { readonly operator: 'IN'; readonly values: InValues }
);

export type IfClause =
  | { readonly kind: 'exists' | 'not-exists' }
  | { readonly kind: 'conditions'; readonly conditions: readonly Condition[] };

// Reads

export interface SelectItem {
  readonly selector: Selector;
  readonly alias: string | undefined;
}

export interface Ordering {
  readonly column: string;
  readonly descending: boolean;
  /** The vector of `ORDER BY column ANN OF vector`. */
  readonly annOf: Term | undefined;
}

export interface Select {
  readonly kind: 'select';
  readonly table: QualifiedName;
  readonly json: boolean;
  readonly distinct: boolean;
  /** Empty for `*`. */
  readonly items: readonly SelectItem[];
  readonly where: readonly Relation[];
  readonly groupBy: readonly Selector[];
  readonly orderBy: readonly Ordering[];
  /** Each limit is an integer or a marker. */
  readonly perPartitionLimit: Term | undefined;
  readonly limit: Term | undefined;
  readonly allowFiltering: boolean;
}

// Writes

/** Each is an integer or a marker. */
export interface Using {
  readonly timestamp: Term | undefined;
  readonly ttl: Term | undefined;
}

interface Change {
  readonly table: QualifiedName;
  readonly using: Using;
  readonly condition: IfClause | undefined;
}

export interface Insert extends Change {
  readonly kind: 'insert';
  readonly columns: readonly string[];
  readonly values: readonly Term[];
}

export interface InsertJson extends Change {
  readonly kind: 'insert-json';
  readonly json: Constant | Marker;
  readonly defaultUnset: boolean;
}

export interface Assignment {
  readonly target: Target;
  /** `c = v`, `c = c + v`, `c = c - v` or `c = v + c`. A part of a column can only be set. */
  readonly operation: 'set' | 'add' | 'subtract' | 'prepend';
  readonly value: Term;
}

export interface Update extends Change {
  readonly kind: 'update';
  readonly assignments: readonly Assignment[];
  readonly where: readonly Relation[];
}

export interface Delete extends Change {
  readonly kind: 'delete';
  /** Empty for whole rows. */
  readonly targets: readonly Target[];
  readonly where: readonly Relation[];
}

export type Modification = Insert | InsertJson | Update | Delete;

export interface Batch {
  readonly kind: 'batch';
  readonly type: 'logged' | 'unlogged' | 'counter';
  readonly using: Using;
  readonly statements: readonly Modification[];
}

export interface Truncate {
  readonly kind: 'truncate';
  readonly table: QualifiedName;
}

// Schema changes

/** By name. Each value is a constant's text, a bare word, or a map of constants' texts. The parser refuses repeats. */
export type Properties = ReadonlyMap<string, string | ReadonlyMap<string, string>>;

export interface CreateKeyspace {
  readonly kind: 'create-keyspace';
  readonly keyspace: string;
  readonly ifNotExists: boolean;
  readonly properties: Properties;
}

export interface AlterKeyspace {
  readonly kind: 'alter-keyspace';
  readonly keyspace: string;
  readonly ifExists: boolean;
  readonly properties: Properties;
}

export interface DropKeyspace {
  readonly kind: 'drop-keyspace';
  readonly keyspace: string;
  readonly ifExists: boolean;
}

export interface FieldDefinition {
  readonly name: string;
  readonly type: TypeName;
}

/** What follows `MASKED WITH`. The column itself comes before these arguments. */
export interface MaskCall {
  readonly function: QualifiedName;
  readonly args: readonly Term[];
}

export interface ColumnDefinition extends FieldDefinition {
  readonly static: boolean;
  readonly mask: MaskCall | undefined;
}

export interface PrimaryKey {
  readonly partitionKey: readonly string[];
  readonly clustering: readonly string[];
}

/** What follows `WITH` when a table or view is created. */
export interface TableSettings {
  readonly properties: Properties;
  readonly clusteringOrder: readonly { readonly column: string; readonly descending: boolean }[];
  readonly compactStorage: boolean;
}

export interface CreateTable extends TableSettings {
  readonly kind: 'create-table';
  readonly table: QualifiedName;
  readonly ifNotExists: boolean;
  readonly columns: readonly ColumnDefinition[];
  /** Every `PRIMARY KEY` of the text, on a column or on its own. A valid table has exactly one. */
  readonly primaryKeys: readonly PrimaryKey[];
}

export interface Rename {
  readonly from: string;
  readonly to: string;
}

export type TableAlteration =
  | { readonly kind: 'add'; readonly ifNotExists: boolean; readonly columns: readonly ColumnDefinition[] }
  | {
      readonly kind: 'drop';
      readonly ifExists: boolean;
      readonly columns: readonly string[];
      /** The digits of `USING TIMESTAMP`. */
      readonly timestamp: string | undefined;
    }
  | { readonly kind: 'rename'; readonly ifExists: boolean; readonly renames: readonly Rename[] }
  | { readonly kind: 'retype'; readonly column: string; readonly type: TypeName }
  /** Without a mask, it is `DROP MASKED`. */
  | { readonly kind: 'mask'; readonly ifExists: boolean; readonly column: string; readonly mask: MaskCall | undefined }
  | { readonly kind: 'with'; readonly properties: Properties }
  | { readonly kind: 'drop-compact-storage' };

export interface AlterTable {
  readonly kind: 'alter-table';
  readonly table: QualifiedName;
  readonly ifExists: boolean;
  readonly alteration: TableAlteration;
}

export interface DropTable {
  readonly kind: 'drop-table';
  readonly table: QualifiedName;
  readonly ifExists: boolean;
}

export interface CreateType {
  readonly kind: 'create-type';
  readonly type: QualifiedName;
  readonly ifNotExists: boolean;
  readonly fields: readonly FieldDefinition[];
}

export type TypeAlteration =
  | { readonly kind: 'add'; readonly ifNotExists: boolean; readonly field: FieldDefinition }
  | { readonly kind: 'rename'; readonly ifExists: boolean; readonly renames: readonly Rename[] }
  | { readonly kind: 'retype'; readonly field: FieldDefinition };

export interface AlterType {
  readonly kind: 'alter-type';
  readonly type: QualifiedName;
  readonly ifExists: boolean;
  readonly alteration: TypeAlteration;
}

export interface DropType {
  readonly kind: 'drop-type';
  readonly type: QualifiedName;
  readonly ifExists: boolean;
}

export interface IndexTarget {
  readonly column: string;
  /** `simple` is the bare column. */
  readonly part: 'simple' | 'values' | 'keys' | 'entries' | 'full';
}

export interface CreateIndex {
  readonly kind: 'create-index';
  readonly index: QualifiedName | undefined;
  readonly table: QualifiedName;
  readonly ifNotExists: boolean;
  readonly custom: boolean;
  readonly targets: readonly IndexTarget[];
  /** The string after `USING`. */
  readonly className: string | undefined;
  readonly properties: Properties;
}

export interface DropIndex {
  readonly kind: 'drop-index';
  readonly index: QualifiedName;
  readonly ifExists: boolean;
}

export interface CreateView extends TableSettings {
  readonly kind: 'create-view';
  readonly view: QualifiedName;
  readonly ifNotExists: boolean;
  readonly table: QualifiedName;
  readonly items: readonly SelectItem[];
  readonly where: readonly Relation[];
  readonly primaryKey: PrimaryKey;
}

export interface AlterView {
  readonly kind: 'alter-view';
  readonly view: QualifiedName;
  readonly ifExists: boolean;
  readonly properties: Properties;
}

export interface DropView {
  readonly kind: 'drop-view';
  readonly view: QualifiedName;
  readonly ifExists: boolean;
}

export type Ddl =
  | CreateKeyspace
  | AlterKeyspace
  | DropKeyspace
  | CreateTable
  | AlterTable
  | DropTable
  | CreateType
  | AlterType
  | DropType
  | CreateIndex
  | DropIndex
  | CreateView
  | AlterView
  | DropView;

// The rest

export type DescribeSubject =
  | { readonly kind: 'cluster' | 'keyspaces' | 'tables' | 'types' | 'functions' | 'aggregates' }
  | { readonly kind: 'schema'; readonly full: boolean }
  | { readonly kind: 'keyspace'; readonly name: string | undefined; readonly only: boolean }
  /** `any` is a bare name: a keyspace, or else a table, index or view. */
  | {
      readonly kind: 'table' | 'index' | 'view' | 'type' | 'function' | 'aggregate' | 'any';
      readonly name: QualifiedName;
    };

export interface Describe {
  readonly kind: 'describe';
  readonly subject: DescribeSubject;
  readonly withInternals: boolean;
}

export interface Use {
  readonly kind: 'use';
  readonly keyspace: string;
}

/** The parser itself refuses triggers and user functions, as unsupported. */
export type Ast = Select | Modification | Batch | Truncate | Ddl | Describe | Use | Access;
