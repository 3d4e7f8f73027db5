/** What the server hands to the admin port. */
import type { AdminServices } from './services.ts';

export class Operations {
  constructor(
    readonly node: AdminServices['node'],
    readonly system: AdminServices['system'],
    readonly drain: AdminServices['drain'],
  ) {}
}
