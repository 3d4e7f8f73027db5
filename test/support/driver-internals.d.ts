/** The parts of the Node driver below its `Client`, which ship without types. */

declare module 'cassandra-driver/lib/client-options.js' {
  export function extend(options: import('cassandra-driver').ClientOptions): object;
}

declare module 'cassandra-driver/lib/execution-options.js' {
  export const ExecutionOptions: { empty(): object };
}

declare module 'cassandra-driver/lib/requests.js' {
  export const QueryRequest: new (query: string, values: null, options: object) => object;
}

declare module 'cassandra-driver/lib/connection.js' {
  export interface Response {
    readonly meta?: {
      readonly columns?: readonly { readonly name: string; readonly type: unknown }[];
      readonly pageState?: Buffer;
    };
    readonly rows?: readonly unknown[];
    readonly flags?: { readonly warnings?: readonly string[] };
  }

  export default class Connection {
    constructor(endpoint: string, protocolVersion: number, options: object);
    readonly encoder: { decode(bytes: Buffer | null): unknown };
    openAsync(): Promise<void>;
    send(request: object, options: object): Promise<Response>;
    closeAsync(): Promise<void>;
  }
}
