/** Everything that every node's admin port serves. */
import { clusterCommands } from './cluster-commands.ts';
import { doctorCommands } from './doctor-commands.ts';
import { webConsole } from './console/module.ts';
import type { AdminModule } from './module.ts';
import type { AdminServices } from './services.ts';
import { storageCommands } from './storage-commands.ts';

export const MODULES: readonly ((services: AdminServices) => AdminModule)[] = [
  clusterCommands,
  webConsole,
  doctorCommands,
  storageCommands,
];
