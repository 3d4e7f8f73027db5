/** `to_json` and `from_json`. */
import { FunctionFailureError, InvalidRequestError } from '../../base/errors.ts';
import { parseJson } from '../../types/json-reader.ts';
import { isBlank, jsonOf } from '../../types/native.ts';
import { TEXT } from '../../types/types.ts';
import { type Call, type Definitions, type ScalarFunction, strict } from './function.ts';
import { GenericCall } from './generic.ts';

function toJson(call: Call): ScalarFunction {
  const type = new GenericCall(call, ['any']).typeOf(0);
  return {
    kind: 'scalar',
    parameters: [type],
    returns: TEXT,
    run: ([value]) => TEXT.encode(jsonOf(type, value && isBlank(type, value) ? null : value)),
  };
}

function fromJson(call: Call): ScalarFunction {
  const { name, receiver } = call;
  new GenericCall(call, ['text']).oneOf(0, [TEXT]);
  if (!receiver)
    throw new InvalidRequestError(`${name}() cannot be used in the selection clause of a SELECT statement`);
  return strict([TEXT], receiver, (value) => {
    const text = TEXT.decode(value);
    try {
      const json = parseJson(text);
      return json === null ? null : receiver.fromJson(json);
    } catch (error) {
      if (error instanceof InvalidRequestError) throw new FunctionFailureError(error.message, name, ['text']);
      if (!(error instanceof SyntaxError)) throw error;
      const why = `Could not decode JSON string '${text}': ${error.message}`;
      throw new FunctionFailureError(`execution of 'system.${name}[text]' failed: ${why}`, name, ['text']);
    }
  });
}

export const JSON_FUNCTIONS: Definitions = { to_json: toJson, from_json: fromJson };
