/** Reads a type from the protocol's `[option]` notation. That does not say what is frozen, and no value depends on it. */
import type { BodyReader } from '../protocol/body-reader.ts';
import type { DataType } from '../types/data-type.ts';
import { BLOB, listOf, mapOf, NATIVE_TYPES, setOf, tupleOf, userType, vectorOf } from '../types/types.ts';

export function readType(body: BodyReader): DataType {
  const id = body.u16();
  switch (id) {
    case 0x00:
      return typeOfClass(body.string());
    case 0x20:
      return listOf(readType(body));
    case 0x21:
      return mapOf(readType(body), readType(body));
    case 0x22:
      return setOf(readType(body));
    case 0x30:
      return userType(
        body.string(),
        body.string(),
        body.list(() => ({ name: body.string(), type: readType(body) })),
      );
    case 0x31:
      return tupleOf(body.list(() => readType(body)));
    default:
      return [...NATIVE_TYPES.values()].find((type) => type.protocolId === id) ?? BLOB;
  }
}

/** The inverse of `javaClassOf`. The values of a class that we do not know are blobs. */
function typeOfClass(text: string): DataType {
  const [, name, inside = ''] = /^\s*(?:[\w$]+\.)*([\w$]*)(?:\((.*)\))?\s*$/s.exec(text) ?? [];
  const parts = splitParameters(inside);
  const unhex = (hex: string) => Buffer.from(hex, 'hex').toString();
  switch (name) {
    case 'FrozenType':
    case 'ReversedType':
      return typeOfClass(inside);
    case 'VectorType':
      return vectorOf(typeOfClass(parts[0]), Number(parts[1]));
    case 'ListType':
      return listOf(typeOfClass(inside));
    case 'SetType':
      return setOf(typeOfClass(inside));
    case 'MapType':
      return mapOf(typeOfClass(parts[0]), typeOfClass(parts[1]));
    case 'TupleType':
      return tupleOf(parts.map(typeOfClass));
    case 'UserType': {
      const fields = parts.slice(2).map((part) => {
        const colon = part.indexOf(':');
        return { name: unhex(part.slice(0, colon)), type: typeOfClass(part.slice(colon + 1)) };
      });
      return userType(parts[0], unhex(parts[1]), fields);
    }
    default:
      return [...NATIVE_TYPES.values()].find((type) => type.javaClass === name) ?? BLOB;
  }
}

function splitParameters(text: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const char of text) {
    depth += Number(char === '(') - Number(char === ')');
    if (char === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += char;
  }
  return parts;
}
