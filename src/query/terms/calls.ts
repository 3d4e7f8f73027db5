/** Calls of native functions, which operators and casts are too. */
import { ClientError, FunctionFailureError, InvalidRequestError } from '../../base/errors.ts';
import type { QualifiedName } from '../../cql/ast.ts';
import type { DataType } from '../../types/data-type.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import { NATIVE_FUNCTIONS } from '../functions/catalog.ts';
import { type Fit, fitOf, type NativeFunction, type ScalarFunction } from '../functions/function.ts';
import { operatorOf, resolveFunction, signatureOf } from '../functions/resolve.ts';
import {
  computedTerm,
  deferredTerm,
  type Expression,
  type PlannedTerm,
  type Scope,
  textsOf,
  typedExpression,
} from './expression.ts';
import { partSpec } from './receivers.ts';

export function resolve(
  name: string,
  args: readonly Expression[],
  receiver: DataType | undefined,
  scope: Scope,
): NativeFunction | undefined {
  const table = scope.context.findKeyspace(scope.keyspace)?.tables.get(scope.table);
  return resolveFunction({ name, args, receiver, table });
}

/** Runs a function, and reports arithmetic that has no result as that function's failure. */
function runner(name: string, scalar: ScalarFunction, { context }: Scope) {
  return (values: readonly BoundValue[]) => {
    if (!values.every((value) => value !== UNSET)) {
      throw new InvalidRequestError(`Invalid unset value for argument in call to function ${name}`);
    }
    try {
      return scalar.run(values, context);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      const types = scalar.parameters.map((type) => type.cql);
      throw new FunctionFailureError(
        `execution of 'system.${name}[${types.join(', ')}]' failed: ${error.message}`,
        name,
        types,
      );
    }
  };
}

function planCall(
  name: string,
  resolved: NativeFunction,
  args: readonly Expression[],
  receiver: ColumnSpec,
  scope: Scope,
): PlannedTerm {
  const planArguments = () =>
    args.map((arg, i) => arg.plan(partSpec(receiver, `arg${i}(system.${name.toLowerCase()})`, resolved.parameters[i])));
  if (resolved.kind === 'aggregate') {
    if (!scope.selection) throw new InvalidRequestError('Aggregation function are not supported in the where clause');
    return scope.selection.aggregate(resolved, planArguments);
  }
  const parts = planArguments();
  const run = runner(name, resolved, scope);
  const fixedRest = args.every((arg, i) => i === 0 || arg.hasMarker || parts[i].constant !== undefined);
  const notMonotonic = resolved.monotonic && fixedRest ? parts[0].notMonotonic : signatureOf(name, resolved);
  try {
    return { ...(resolved.volatile ? deferredTerm : computedTerm)(parts, run), notMonotonic };
  } catch (error) {
    // A call that fails does so when it runs, and a selection over no rows never runs it.
    if (error instanceof ClientError) return deferredTerm(parts, run);
    throw error;
  }
}

/** A call in a selection clause, where the arguments alone decide the overload. */
export function selectedCall(
  text: string,
  name: string,
  resolved: NativeFunction,
  args: readonly Expression[],
  scope: Scope,
): Expression {
  return typedExpression(text, resolved.returns, (receiver) => planCall(name, resolved, args, receiver, scope));
}

/** `text` shows the call, where it is not written as one. */
export function callExpression(
  { keyspace, name }: QualifiedName,
  args: readonly Expression[],
  scope: Scope,
  text?: string,
): Expression {
  const written = keyspace === undefined ? name : `${keyspace}.${name}`;
  const list = `(${textsOf(args)})`;
  const resolveFor = (receiver: DataType | undefined) => {
    const resolved = (keyspace ?? 'system') === 'system' ? resolve(name, args, receiver, scope) : undefined;
    if (resolved) return resolved;
    throw new InvalidRequestError(
      scope.selection ? `Unknown function '${written}'` : `Unknown function ${written} called`,
    );
  };
  if (scope.selection) return selectedCall(text ?? `system.${name}${list}`, name, resolveFor(undefined), args, scope);

  // An outer call asks once for each of its overloads, which would multiply at every level of nesting.
  const results = new Map<string | undefined, DataType | undefined>();
  const resultFor = (receiver: DataType | undefined) => {
    if (!results.has(receiver?.cql))
      results.set(
        receiver?.cql,
        attempt(() => resolveFor(receiver).returns),
      );
    return results.get(receiver?.cql);
  };
  return {
    text: text ?? written + list,
    type: undefined,
    get preferredType() {
      return resultFor(undefined);
    },
    /** A call that cannot be resolved fits anything, so that planning it gives the precise error. */
    fit(type): Fit {
      const result = typeof NATIVE_FUNCTIONS.get(name) === 'function' ? undefined : resultFor(type);
      return result ? fitOf(result, type) : 'weak';
    },
    plan(receiver) {
      const resolved = resolveFor(receiver.type);
      if (resolved.kind === 'scalar' && fitOf(resolved.returns, receiver.type) === 'none') {
        const source = operatorOf(name) ? `operation ${operatorOf(name)}` : `function system.${name}`;
        throw new InvalidRequestError(
          `Type error: cannot assign result of ${source} (type ${resolved.returns.cql}) to ${receiver.name} (type ${receiver.type.cql})`,
        );
      }
      return planCall(name, resolved, args, receiver, scope);
    },
  };
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof InvalidRequestError) return undefined;
    throw error;
  }
}
