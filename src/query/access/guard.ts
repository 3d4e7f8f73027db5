/** The permissions that each statement needs. They are checked at every execution, whoever prepared it. */
import { UnauthorizedError } from '../../base/errors.ts';
import type { Ast, Ddl, Modification, QualifiedName, Select } from '../../cql/ast.ts';
import { type Permission, type Resource, tableResource } from '../../schema/roles.ts';
import { indexedTable, viewsOf } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import type { PlanContext } from '../context.ts';
import type { User } from './gate.ts';
import type { Rights } from './rights.ts';

/** What drivers and shells read by themselves. Of the traces, a role is shown only its own. */
const OPEN_TO_ALL =
  /^data\/system(?:\/(?:local|peers|peers_v2|size_estimates|table_estimates)$|_(?:schema|virtual_schema|traces)\/)/;

export class Guard {
  private admitted: WeakSet<Rights> | undefined = undefined;

  constructor(
    private readonly ast: Ast,
    private readonly context: PlanContext,
  ) {}

  check({ rights }: User): void {
    if (rights.superuser || this.admitted?.has(rights)) return;
    this.judge(this.ast, rights);
    (this.admitted ??= new WeakSet()).add(rights);
  }

  private judge(ast: Ast, rights: Rights): void {
    switch (ast.kind) {
      case 'select':
        return this.judgeSelect(ast, rights);
      case 'insert':
      case 'insert-json':
      case 'update':
      case 'delete':
        return this.judgeWrite(ast, rights);
      case 'batch':
        return ast.statements.forEach((statement) => this.judgeWrite(statement, rights));
      case 'truncate':
        return rights.require('MODIFY', this.resourceOf(ast.table));
      // The first two depend on who asks, and see to it themselves.
      case 'access':
      case 'describe':
      case 'use':
        return;
      default: {
        const need = this.needOf(ast);
        if (need) rights.require(...need);
      }
    }
  }

  private judgeSelect({ table: name, where, orderBy }: Select, rights: Rights): void {
    const table = this.context.table(name);
    const resource = tableResource({ keyspace: table.keyspace, name: table.view?.base ?? table.name });
    if (!OPEN_TO_ALL.test(resource)) rights.require('SELECT', resource);
    const restricted = where.flatMap((relation) =>
      'column' in relation ? relation.column : 'columns' in relation ? relation.columns : [],
    );
    checkTested([...restricted, ...orderBy.flatMap(({ column, annOf }) => (annOf ? column : []))], table, rights);
  }

  private judgeWrite({ table: name, condition }: Modification, rights: Rights): void {
    const table = this.context.table(name);
    const views = viewsOf(this.context.findKeyspace(table.keyspace)!, table);
    rights.require('MODIFY', tableResource(table));
    if (condition || views.length > 0) rights.require('SELECT', tableResource(table));
    for (const view of views) rights.require('MODIFY', tableResource(view));
    const tested = condition?.kind === 'conditions' ? condition.conditions.map(({ target }) => target.column) : [];
    checkTested(tested, table, rights);
  }

  /** Nothing for an index or a view that does not exist. */
  private needOf(ast: Ddl): [Permission, Resource] | undefined {
    const { context } = this;
    const allTables = (name: QualifiedName): Resource => `data/${context.keyspaceOf(name)}/*`;
    const keyspaceOf = (name: QualifiedName) => context.findKeyspace(context.keyspaceOf(name));
    const alter = (sibling: QualifiedName, name: string | undefined): [Permission, Resource] | undefined =>
      name === undefined ? undefined : ['ALTER', this.resourceOf({ ...sibling, name })];
    switch (ast.kind) {
      case 'create-keyspace':
        return ['CREATE', 'data'];
      case 'alter-keyspace':
        return ['ALTER', `data/${ast.keyspace}`];
      case 'drop-keyspace':
        return ['DROP', `data/${ast.keyspace}`];
      case 'create-table':
        return ['CREATE', allTables(ast.table)];
      case 'alter-table':
      case 'create-index':
        return ['ALTER', this.resourceOf(ast.table)];
      case 'drop-table':
        return ['DROP', this.resourceOf(ast.table)];
      case 'create-type':
        return ['CREATE', allTables(ast.type)];
      case 'alter-type':
        return ['ALTER', allTables(ast.type)];
      case 'drop-type':
        return ['DROP', allTables(ast.type)];
      case 'create-view':
        return alter(ast.view, ast.table.name);
      case 'alter-view':
      case 'drop-view':
        return alter(ast.view, keyspaceOf(ast.view)?.tables.get(ast.view.name)?.view?.base);
      case 'drop-index': {
        const keyspace = keyspaceOf(ast.index);
        return alter(ast.index, keyspace && indexedTable(keyspace, ast.index.name)?.name);
      }
    }
  }

  private resourceOf(name: QualifiedName): Resource {
    return tableResource({ keyspace: this.context.keyspaceOf(name), name: name.name });
  }
}

/** To test a masked column is to learn its value, a guess at a time. */
function checkTested(names: readonly string[], table: Table, rights: Rights): void {
  const masked = table.columns.filter(({ name, mask }) => mask && names.includes(name)).map(({ name }) => name);
  if (masked.length === 0 || rights.unmasks(table) || rights.has('SELECT_MASKED', tableResource(table))) return;
  throw new UnauthorizedError(
    `User ${rights.name} has no UNMASK nor SELECT_MASKED permission on table ${table.keyspace}.${table.name}, cannot query masked columns [${masked.join(', ')}]`,
  );
}
