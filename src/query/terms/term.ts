/** Plans terms and selectors: the way in to this folder. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Constant, Selector, Term } from '../../cql/ast.ts';
import type { DataType } from '../../types/data-type.ts';
import type { ColumnSpec } from '../api.ts';
import type { PlanContext } from '../context.ts';
import { NEGATION, OPERATOR_NAMES } from '../functions/operators.ts';
import { ConstantExpression, markerExpression, NULL_EXPRESSION, planConstant } from './atoms.ts';
import { callExpression } from './calls.ts';
import { castExpression, hintExpression, ownType } from './casts.ts';
import { ListLiteral, MapLiteral, SetLiteral } from './collection-literals.ts';
import type { Expression, PlannedTerm, Scope } from './expression.ts';
import { tupleExpression, userTypeExpression } from './field-literals.ts';
import { resolveType } from './type-name.ts';

function scopeOf({ keyspace, table }: ColumnSpec, context: PlanContext): Scope {
  return { context, keyspace, table, selection: undefined };
}

export function planTerm(term: Term, receiver: ColumnSpec, context: PlanContext): PlannedTerm {
  if (term.kind === 'constant') return planConstant(term, receiver, context);
  return analyze(term, scopeOf(receiver, context)).plan(receiver);
}

export function termText(term: Term, receiver: ColumnSpec, context: PlanContext): string {
  return analyze(term, scopeOf(receiver, context)).text;
}

/** Plans a selector that nothing receives, so that it must have a type of its own. */
export function planSelector(
  expression: Expression,
  { keyspace, table }: Scope,
): { type: DataType; term: PlannedTerm } {
  const type = ownType(expression);
  return { type, term: expression.plan({ keyspace, table, name: expression.text, type }) };
}

export function analyze(selector: Selector, scope: Scope): Expression {
  if (selector.kind === 'constant') return new ConstantExpression(selector, scope.context);
  let hasMarker = false;
  const expression = build(selector, scope, (inner) => {
    const part = analyze(inner, scope);
    hasMarker ||= part.hasMarker === true;
    return part;
  });
  return hasMarker ? Object.assign(expression, { hasMarker }) : expression;
}

type Entries = readonly (readonly [Selector, Selector])[];
type Part = (selector: Selector) => Expression;

function build(selector: Exclude<Selector, Constant>, scope: Scope, part: Part): Expression {
  switch (selector.kind) {
    case 'null':
      return NULL_EXPRESSION;
    case 'marker':
      return markerExpression(selector, scope);
    case 'list':
      return new ListLiteral(selector.elements.map(part), scope);
    case 'set':
      return new SetLiteral(selector.elements.map(part), scope);
    case 'map':
      return mapOrUserType(selector.entries, scope, part);
    case 'tuple':
      return tupleExpression(selector.elements.map(part));
    case 'fields':
      return userTypeExpression(selector.fields.map(([name, value]) => [name, part(value)]));
    case 'hint':
    case 'cast': {
      const type = resolveType(selector.type, scope.context.findKeyspace(scope.keyspace)!);
      return (selector.kind === 'hint' ? hintExpression : castExpression)(type, part(selector.operand), scope);
    }
    case 'call': {
      const { function: called, args } = selector;
      const countsRows = called.name === 'count' && args.length === 1 && args[0].kind === 'constant';
      if (countsRows && scope.selection) return scope.selection.read({ kind: 'count-rows' });
      return callExpression(called, args.map(part), scope);
    }
    case 'negation': {
      const operand = part(selector.operand);
      return callExpression({ keyspace: 'system', name: NEGATION }, [operand], scope, `-${operand.text}`);
    }
    case 'arithmetic': {
      const { operator } = selector;
      const [left, right] = [part(selector.left), part(selector.right)];
      const called = { keyspace: 'system', name: OPERATOR_NAMES[operator] };
      return callExpression(called, [left, right], scope, `${left.text} ${operator} ${right.text}`);
    }
    default:
      if (!scope.selection) throw new InvalidRequestError('Only a selection clause can read a column');
      return scope.selection.read(selector);
  }
}

/** In a selection, the keys of `{a: 1}` are columns if it is a map and fields if it is not. The receiver decides. */
function mapOrUserType(entries: Entries, scope: Scope, part: Part): Expression {
  const names: string[] = [];
  for (const [key] of entries) {
    if (key.kind !== 'column') return mapLiteral(entries, scope, part, (i) => part(entries[i][1]));
    names.push(key.name);
  }
  const values = entries.map(([, value]) => part(value));
  const fields = userTypeExpression(names.map((name, i) => [name, values[i]]));
  let map: Expression | undefined;
  const formFor = (type: DataType) =>
    type.kind === 'map' ? (map ??= mapLiteral(entries, scope, part, (i) => values[i])) : fields;
  return {
    ...fields,
    fit: (type) => formFor(type).fit(type),
    plan: (receiver) => formFor(receiver.type).plan(receiver),
  };
}

function mapLiteral(entries: Entries, scope: Scope, part: Part, valueAt: (position: number) => Expression): Expression {
  const items: Expression[] = [];
  for (let i = 0; i < entries.length; i++) items.push(part(entries[i][0]), valueAt(i));
  return new MapLiteral(items, scope);
}
