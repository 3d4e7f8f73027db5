/** Names a type in the protocol's `[option]` notation. */
import type { Writer } from '../base/writer.ts';
import type { DataType } from '../types/data-type.ts';
import { javaClassOf, subtypesOf } from '../types/types.ts';
import type { Version } from './envelope.ts';
import { writeString } from './notation.ts';

const CUSTOM = 0;

/** The version that brought each later type. An earlier one knows it only by its Java class. */
const INTRODUCED: Partial<Record<string, Version>> = { date: 4, time: 4, smallint: 4, tinyint: 4, duration: 5 };

export function writeTypeOption(type: DataType, version: Version, out: Writer): void {
  if (type.protocolId === CUSTOM || (type.kind === 'native' && version < (INTRODUCED[type.cql] ?? version))) {
    out.u16(CUSTOM);
    writeString(javaClassOf(type), out);
    return;
  }
  out.u16(type.protocolId);
  if (type.kind === 'udt') {
    writeString(type.keyspace, out);
    writeString(type.name, out);
  }
  const subtypes = subtypesOf(type);
  if (type.kind === 'udt' || type.kind === 'tuple') out.u16(subtypes.length);
  for (const [index, subtype] of subtypes.entries()) {
    if (type.kind === 'udt') writeString(type.fields[index].name, out);
    writeTypeOption(subtype, version, out);
  }
}
