/** A planned statement: sends its syntax tree to the right planner, and checks the values of each execution. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Ast } from '../cql/ast.ts';
import { parse } from '../cql/parser.ts';
import { nowSeconds } from '../env/clock.ts';
import type { Keyspace } from '../schema/schema.ts';
import { planAccess } from './access/access.ts';
import { Guard } from './access/guard.ts';
import { withSealedPaging } from './access/sealed-paging.ts';
import { type BoundValue, type ColumnSpec, type QueryOptions, type Result, type Statement, UNSET } from './api.ts';
import { type Execution, type Plan, PlanContext, type Services } from './context.ts';
import { planDdl } from './ddl/ddl.ts';
import { planDescribe } from './describe/describe.ts';
import { planSelect } from './select/select.ts';
import { checkViewsEnabled } from './strict/limits.ts';
import { planBatch } from './write/batch.ts';
import { ModificationPlan } from './write/modification.ts';
import { planTruncate } from './write/truncate.ts';

export class PlannedStatement implements Statement {
  readonly variables: readonly ColumnSpec[];
  readonly columns: readonly ColumnSpec[];
  readonly plan: Plan;
  /** The keyspace of its unqualified names, unless it surely has none. */
  readonly keyspace: string | undefined;
  private readonly context: PlanContext;
  private readonly guard: Guard;
  /** For each of the context's tables, the types that its keyspace had. */
  private readonly types: readonly (Keyspace['types'] | undefined)[];
  /** The latest schema under which the plan is known to hold. */
  private schemaVersion: string;

  constructor(
    readonly text: string,
    keyspace: string | undefined,
    services: Services,
  ) {
    const ast = parse(text);
    const context = new PlanContext(services, keyspace, text);
    this.plan = planAst(ast, context);
    this.context = context;
    this.guard = new Guard(ast, context);
    this.keyspace = isQualified(ast) ? undefined : keyspace;
    this.variables = context.variables;
    this.columns = this.plan.columns ?? [];
    this.types = context.tables.map((table) => context.findKeyspace(table.keyspace)?.types);
    this.schemaVersion = services.coordinator.schema.version;
  }

  get partitionKeyIndexes(): readonly number[] {
    const { tables, receivers } = this.context;
    if (tables.length !== 1) return [];
    const indexes = tables[0].partitionKey.map((column) => receivers.lastIndexOf(column.name));
    return indexes.includes(-1) ? [] : indexes;
  }

  /** Whether the tables and types that it was planned against are still in force. */
  isCurrent(): boolean {
    const { version } = this.context.coordinator.schema;
    if (version !== this.schemaVersion && this.fitsSchema()) this.schemaVersion = version;
    return version === this.schemaVersion;
  }

  execute(options: QueryOptions): Eventually<Result> {
    const values = options.names ? this.inMarkerOrder(options.names, options.values) : options.values;
    return this.plan.execute(this.bind(values, options, options.nowSeconds ?? nowSeconds(this.context.env.clock)));
  }

  bind(values: readonly BoundValue[], options: QueryOptions, now: number): Execution {
    const { variables } = this;
    if (options.user) this.guard.check(options.user);
    if (values.length !== variables.length) {
      throw new InvalidRequestError(
        `Invalid amount of bind variables: there were ${variables.length} markers(?) in CQL but ${values.length} bound variables`,
      );
    }
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (value !== null && value !== UNSET) variables[i].type.validate(value);
    }
    return { options, values, nowSeconds: now };
  }

  private fitsSchema(): boolean {
    return this.context.tables.every((table, i) => {
      const keyspace = this.context.findKeyspace(table.keyspace);
      return keyspace?.tables.get(table.name) === table && keyspace.types === this.types[i];
    });
  }

  private inMarkerOrder(names: readonly string[], values: readonly BoundValue[]): BoundValue[] {
    // The first value of a name counts.
    const byName = new Map(names.map((name, i) => [name, values[i]] as const).toReversed());
    return this.variables.map(({ name }) => {
      const value = byName.get(name);
      if (value === undefined) throw new InvalidRequestError(`Invalid amount of bind variables: no value for ${name}`);
      return value;
    });
  }
}

function planAst(ast: Ast, context: PlanContext): Plan {
  switch (ast.kind) {
    case 'select':
      return withSealedPaging(planSelect(ast, context), context.table(ast.table));
    case 'insert':
    case 'insert-json':
    case 'update':
    case 'delete':
      return new ModificationPlan(ast, context);
    case 'batch':
      return planBatch(ast, context);
    case 'truncate':
      return planTruncate(ast, context);
    case 'describe':
      return planDescribe(ast, context);
    case 'access':
      return planAccess(ast.action, context);
    case 'use':
      return { execute: () => use(ast.keyspace, context) };
    default:
      if (ast.kind === 'create-view') checkViewsEnabled(context.limits);
      return planDdl(ast, context);
  }
}

function use(keyspace: string, context: PlanContext): Result {
  if (!context.findKeyspace(keyspace)) throw new InvalidRequestError(`Keyspace '${keyspace}' does not exist`);
  return { kind: 'keyspace', keyspace };
}

function isQualified(ast: Ast): boolean {
  return ast.kind === 'batch' ? ast.statements.every(isQualified) : 'table' in ast && ast.table.keyspace !== undefined;
}
