/** The commands that flush, compact and check this node's files. */
import { command } from './module.ts';
import { SELECTION, selectStored } from './selection.ts';
import type { AdminServices } from './services.ts';

export function storageCommands(services: AdminServices) {
  const { store } = services.node;
  const commands = {
    flush: command({ access: 'write', takes: SELECTION, run: (args) => store.flush(selectStored(services, args)) }),
    compact: command({ access: 'write', takes: SELECTION, run: (args) => store.compact(selectStored(services, args)) }),
  };
  return { commands };
}
