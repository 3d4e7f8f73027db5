/** The options of a request that asks for nothing special. */
import type { QueryOptions } from '../../src/query/api.ts';

export const OPTIONS: QueryOptions = {
  consistency: 'ONE',
  values: [],
  names: undefined,
  pageSize: 0,
  pagingState: undefined,
  timestamp: undefined,
  nowSeconds: undefined,
  trace: undefined,
};
