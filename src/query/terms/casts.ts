/** A hint, `(type) value`, says what type a value has. A cast, `CAST(value AS type)`, converts it. */
import { InvalidRequestError } from '../../base/errors.ts';
import { sameType } from '../../types/compatibility.ts';
import type { DataType } from '../../types/data-type.ts';
import { fitOf } from '../functions/function.ts';
import { callExpression, resolve, selectedCall } from './calls.ts';
import { type Expression, type Scope, typedExpression } from './expression.ts';
import { partSpec } from './receivers.ts';
import { writtenName } from './type-name.ts';

/** The type of a selector that has no receiver. */
export function ownType({ type, text }: Expression): DataType {
  if (type) return type;
  throw new InvalidRequestError(
    `Cannot infer type for term ${text} in selection clause (try using a cast to force a type)`,
  );
}

export function hintExpression(type: DataType, operand: Expression, { selection }: Scope): Expression {
  const typeText = writtenName(type);
  const text = `(${typeText})${operand.text}`;
  return typedExpression(text, type, (receiver) => {
    const unassignable = (name: string, to: DataType) =>
      new InvalidRequestError(`Cannot assign value ${text} to ${name} of type ${to.cql}`);
    if (operand.fit(type) === 'none') {
      throw selection
        ? unassignable(text, type)
        : new InvalidRequestError(`Cannot cast value ${operand.text} to type ${typeText}`);
    }
    if (fitOf(type, receiver.type) === 'none') throw unassignable(receiver.name, receiver.type);
    return operand.plan(selection ? partSpec(receiver, receiver.name, type) : receiver);
  });
}

export function castExpression(type: DataType, operand: Expression, scope: Scope): Expression {
  const name = `cast_as_${type.cql}`;
  if (!scope.selection) return callExpression({ keyspace: 'system', name }, [operand], scope);
  if (sameType(ownType(operand), type)) return operand;
  const resolved = resolve(name, [operand], undefined, scope);
  if (!resolved) throw new InvalidRequestError(`${operand.text} cannot be cast to ${type.cql}`);
  return selectedCall(`cast(${operand.text} as ${type.cql})`, name, resolved, [operand], scope);
}
