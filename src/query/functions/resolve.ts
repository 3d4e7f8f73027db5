/** Chooses among a function's overloads, for terms and selectors alike. */
import { InvalidRequestError } from '../../base/errors.ts';
import { acceptsValuesOf } from '../../types/compatibility.ts';
import { NATIVE_FUNCTIONS } from './catalog.ts';
import { type Call, type NativeFunction, worstFit } from './function.ts';
import { NEGATION, OPERATOR_NAMES } from './operators.ts';

export function signatureOf(name: string, { parameters, returns }: NativeFunction): string {
  return `system.${name} : (${parameters.map((type) => type.cql).join(', ')}) -> ${returns.cql}`;
}

export function operatorOf(name: string): string | undefined {
  return Object.entries(OPERATOR_NAMES).find(([, known]) => known === name)?.[0];
}

/** Undefined where no function has the name. Throws where none, or more than one, suits the arguments. */
export function resolveFunction(call: Call): NativeFunction | undefined {
  const definition = NATIVE_FUNCTIONS.get(call.name);
  if (!definition) return undefined;
  const overloads = typeof definition === 'function' ? [definition(call)] : definition;
  return overloads.length === 1 ? checked(call, overloads[0]) : best(call, overloads);
}

function checked({ name, args }: Call, only: NativeFunction): NativeFunction {
  const { parameters } = only;
  if (args.length !== parameters.length) {
    throw new InvalidRequestError(
      `Invalid number of arguments in call to function system.${name}: ${parameters.length} required but ${args.length} provided`,
    );
  }
  const wrong = args.findIndex((arg, i) => arg.fit(parameters[i]) === 'none');
  if (wrong < 0) return only;
  throw new InvalidRequestError(
    `Type error: ${args[wrong].text} cannot be passed as argument ${wrong} of function system.${name} of type ${parameters[wrong].cql}`,
  );
}

function best(call: Call, overloads: readonly NativeFunction[]): NativeFunction {
  const { name, args, receiver } = call;
  const possible: NativeFunction[] = [];
  for (const overload of overloads) {
    if (overload.parameters.length !== args.length || (receiver && !acceptsValuesOf(receiver, overload.returns)))
      continue;
    const fit = worstFit(args.map((arg, i) => arg.fit(overload.parameters[i])));
    if (fit === 'exact') return overload;
    if (fit === 'weak') possible.push(overload);
  }
  if (possible.length === 1) return possible[0];
  if (operatorOf(name) && !args.some((arg) => arg.isMarker)) {
    const inReceiverType = possible.find(({ parameters }) => parameters.every((type) => type === receiver));
    if (inReceiverType) return inReceiverType;
  }
  throw new InvalidRequestError(possible.length === 0 ? noMatch(call, overloads) : ambiguity(call, possible));
}

function noMatch({ name, args }: Call, overloads: readonly NativeFunction[]): string {
  const operator = operatorOf(name);
  if (operator)
    return `the '${operator}' operation is not supported between ${args.map((arg) => arg.text).join(' and ')}`;
  const known = overloads.map((overload) => signatureOf(name, overload)).join(', ');
  return `Invalid call to function ${name}, none of its type signatures match (known type signatures: ${known})`;
}

function ambiguity({ name, args }: Call, overloads: readonly NativeFunction[]): string {
  const operator = operatorOf(name);
  if (operator) {
    return `Ambiguous '${operator}' operation with args ${args[0].text} and ${args[1].text}: use type hint to disambiguate, example '(int) ?'`;
  }
  if (name === NEGATION) return 'Ambiguous negation: use type casts to disambiguate';
  const matching = overloads.map((overload) => signatureOf(name, overload)).join(', ');
  return `Ambiguous call to function ${name} (can be matched by following signatures: ${matching}): use type casts to disambiguate`;
}
