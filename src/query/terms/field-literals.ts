/** `(…)` as a tuple or as mere parentheses, and `{field: …}` as a user type's value. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { DataType, TupleType, UserType } from '../../types/data-type.ts';
import { packFields } from '../../types/packing.ts';
import { unknownField } from '../../types/tuples.ts';
import { tupleOf } from '../../types/types.ts';
import { type ColumnSpec, UNSET } from '../api.ts';
import { NULL_EXPRESSION } from './atoms.ts';
import { computedTerm, type Expression, type PlannedTerm, textsOf } from './expression.ts';
import { fieldSpec, partSpec } from './receivers.ts';

/** `describe` names a field in the error for an unset one. */
function packedTerm(fields: readonly PlannedTerm[], describe: (position: number) => string): PlannedTerm {
  return computedTerm(fields, (values) =>
    packFields(
      values.map((value, i) => {
        if (value === UNSET) throw new InvalidRequestError(`Invalid unset value for ${describe(i)}`);
        return value;
      }),
    ),
  );
}

function tupleOfKnown(types: readonly (DataType | undefined)[]): DataType | undefined {
  return types.length > 1 && types.every((type) => type !== undefined) ? tupleOf(types) : undefined;
}

export function tupleExpression(items: readonly Expression[]): Expression {
  const faultFor = ({ elements, cql }: TupleType) => {
    if (items.length > elements.length) {
      return `too many elements. Type ${cql} expects ${elements.length} but got ${items.length}`;
    }
    const wrong = items.findIndex((item, i) => item.fit(elements[i]) === 'none');
    return wrong < 0 ? undefined : `component ${wrong} is not of type ${elements[wrong].cql}`;
  };
  return {
    text: `(${textsOf(items)})`,
    type: tupleOfKnown(items.map((item) => item.type)),
    get preferredType() {
      return tupleOfKnown(items.map((item) => item.preferredType));
    },
    fit(type) {
      if (type.kind === 'tuple') return faultFor(type) ? 'none' : 'weak';
      return items.length === 1 ? items[0].fit(type) : 'none';
    },
    plan(receiver) {
      const { name, type } = receiver;
      if (type.kind !== 'tuple') {
        if (items.length === 1) return items[0].plan(receiver);
        throw new InvalidRequestError(`Invalid tuple type literal for ${name} of type ${type.cql}`);
      }
      const fault = faultFor(type);
      if (fault) throw new InvalidRequestError(`Invalid tuple literal for ${name}: ${fault}`);
      const fields = items.map((item, i) => item.plan(partSpec(receiver, `${name}[${i}]`, type.elements[i])));
      return packedTerm(fields, (i) => `tuple field number ${i}`);
    },
  };
}

export function userTypeExpression(entries: readonly (readonly [string, Expression])[]): Expression {
  const given = new Map(entries);
  const misfitOf = (type: UserType) => type.fields.find((field) => given.get(field.name)?.fit(field.type) === 'none');
  return {
    text: `{${textsOf(entries.map(([name, value]) => ({ text: `${name}: ${value.text}` })))}}`,
    type: undefined,
    preferredType: undefined,
    fit: (type) => (type.kind === 'udt' && !misfitOf(type) ? 'weak' : 'none'),
    plan(receiver: ColumnSpec) {
      const { type } = receiver;
      const invalid = (why: string) => new InvalidRequestError(`Invalid user type literal for ${receiver.name}${why}`);
      if (type.kind !== 'udt') throw invalid(` of type ${type.cql}`);
      const misfit = misfitOf(type);
      if (misfit) throw invalid(`: field ${misfit.name} is not of type ${misfit.type.cql}`);
      for (const [name, value] of entries) {
        if (!type.fields.some((field) => field.name === name)) throw unknownField(name, type.name);
        if (value.hasMarker && given.get(name) !== value) throw invalid(`: field ${name} is given twice`);
      }
      const fields = type.fields.map((field) =>
        (given.get(field.name) ?? NULL_EXPRESSION).plan(fieldSpec(receiver, field)),
      );
      return {
        ...packedTerm(fields, (i) => `field '${type.fields[i].name}' of user defined type ${type.name}`),
        fields,
      };
    },
  };
}
