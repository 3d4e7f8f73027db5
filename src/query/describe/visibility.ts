/** `DESCRIBE` shows a role the tables on which it has some permission, with their keyspaces and types. */
import { UnauthorizedError } from '../../base/errors.ts';
import { type Resource, resourceText } from '../../schema/roles.ts';
import type { User } from '../access/gate.ts';
import type { PlanContext } from '../context.ts';
import type { SchemaElement } from './elements.ts';

/** With `named`, the first element was asked for by name, and is refused rather than left out. */
export function visibleElements(
  elements: readonly SchemaElement[],
  named: boolean,
  user: User | undefined,
  context: PlanContext,
): readonly SchemaElement[] {
  if (!user) return elements;
  const visible = elements.filter((each) => context.isSystem(each.keyspace) || user.rights.touches(resourceOf(each)));
  if (!named || visible[0] === elements[0]) return visible;
  throw new UnauthorizedError(
    `User ${user.name} has no permission on ${resourceText(resourceOf(elements[0]))} or any of its parents`,
  );
}

function resourceOf({ keyspace, table }: SchemaElement): Resource {
  return table === undefined ? `data/${keyspace}` : `data/${keyspace}/${table}`;
}
