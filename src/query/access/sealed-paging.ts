/** A paging state holds the last row's key. Where that key is masked, the client may neither read one nor make one up. */
import { ProtocolError } from '../../base/errors.ts';
import { seal, unseal } from '../../cluster/metadata/seal.ts';
import { isKeyColumn, type Table } from '../../schema/table.ts';
import type { Result } from '../api.ts';
import type { Plan } from '../context.ts';

export function withSealedPaging(plan: Plan, table: Table): Plan {
  if (!table.columns.some((column) => column.mask && isKeyColumn(column))) return plan;
  return {
    ...plan,
    async execute(execution): Promise<Result> {
      const { options } = execution;
      if (!options.user) return plan.execute(execution);
      const secret = options.user.gate.secretFor(`paging ${table.id}`);
      const pagingState = options.pagingState && opened(options.pagingState, secret);
      const result = await plan.execute({ ...execution, options: { ...options, pagingState } });
      return result.kind === 'rows' && result.pagingState
        ? { ...result, pagingState: seal(result.pagingState, secret) }
        : result;
    },
  };
}

function opened(sealed: Buffer, secret: string): Buffer {
  try {
    return unseal(sealed, secret);
  } catch {
    throw new ProtocolError('Invalid value for the paging state');
  }
}
