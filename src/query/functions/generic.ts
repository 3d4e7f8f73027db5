/** Checks the calls of functions that take many types, and works out which types those are. */
import { InvalidRequestError } from '../../base/errors.ts';
import { acceptsValuesOf } from '../../types/compatibility.ts';
import type { DataType } from '../../types/data-type.ts';
import type { Call } from './function.ts';

/** A call whose argument count suits `parameters`, which name them for errors; optional ones are in brackets. */
export class GenericCall {
  constructor(
    private readonly call: Call,
    private readonly parameters: readonly string[],
    optional = 0,
  ) {
    const { length } = call.args;
    if (length > parameters.length || length < parameters.length - optional) {
      throw new InvalidRequestError(`Invalid number of arguments for function ${this.signature}`);
    }
  }

  private get signature(): string {
    return `system.${this.call.name}(${this.parameters.join(', ')})`;
  }

  /** The argument's own type or, where it has none, `fallback`. */
  typeOf(index: number, fallback?: DataType): DataType {
    const { preferredType, text } = this.call.args[index];
    const type = preferredType ?? fallback;
    if (type) return type;
    throw new InvalidRequestError(
      `Cannot infer type of argument ${text} in call to function ${this.signature}: use type casts to disambiguate`,
    );
  }

  mismatch(index: number, required: string, found: DataType): InvalidRequestError {
    const { name, args } = this.call;
    return new InvalidRequestError(
      `Function system.${name} requires ${required}, but found argument ${args[index].text} of type ${found.cql}`,
    );
  }

  /** The argument's type, which must fit one of `allowed`. */
  oneOf(index: number, allowed: readonly DataType[]): DataType {
    const type = this.typeOf(index, allowed[0]);
    if (allowed.some((candidate) => acceptsValuesOf(candidate, type))) return type;
    throw this.mismatch(
      index,
      `an argument of type ${allowed.length > 1 ? this.parameters[index] : allowed[0].cql}`,
      type,
    );
  }
}
