/** What a node tells the clients that have registered for it. */
import type { Writer } from '../base/writer.ts';
import type { Address } from '../env/network.ts';
import type { SchemaChange } from '../query/api.ts';
import { writeInetAddress, writeString } from './notation.ts';
import { writeSchemaChange } from './results.ts';

export type ServerEvent =
  | { readonly type: 'SCHEMA_CHANGE'; readonly change: SchemaChange }
  | { readonly type: 'TOPOLOGY_CHANGE'; readonly change: 'NEW_NODE' | 'REMOVED_NODE'; readonly node: Address }
  | { readonly type: 'STATUS_CHANGE'; readonly change: 'UP' | 'DOWN'; readonly node: Address };

export const EVENT_TYPES: ReadonlySet<string> = new Set(['TOPOLOGY_CHANGE', 'STATUS_CHANGE', 'SCHEMA_CHANGE']);

export function writeEvent(event: ServerEvent, out: Writer): void {
  writeString(event.type, out);
  if (event.type === 'SCHEMA_CHANGE') return writeSchemaChange(event.change, out);
  writeString(event.change, out);
  writeInetAddress(event.node.host, out);
  out.i32(event.node.port);
}
