/** Everything that every node's admin port serves. */
import { backupCommands } from './backup-commands.ts';
import { clusterCommands } from './cluster-commands.ts';
import { doctorCommands } from './doctor-commands.ts';
import { webConsole } from './console/module.ts';
import { healthRoutes } from './health-routes.ts';
import type { AdminModule } from './module.ts';
import { nodeCommands } from './node-commands.ts';
import type { AdminServices } from './services.ts';
import { storageCommands } from './storage-commands.ts';
import { tableCommands } from './table-commands.ts';

export const MODULES: readonly ((services: AdminServices) => AdminModule)[] = [
  backupCommands,
  clusterCommands,
  webConsole,
  doctorCommands,
  storageCommands,
  tableCommands,
  nodeCommands,
  healthRoutes,
];
