/** How a feature adds itself to the admin port: as commands, which take and give JSON, and as routes. */
import * as v from 'valibot';
import { InvalidRequestError } from '../base/errors.ts';
import type { Caller } from './guard.ts';

/** What a caller must be allowed: nothing, to look at the node, or to change it. */
export type Access = 'open' | 'read' | 'write';

export type Say = (progress: string) => void;

export interface Call {
  readonly caller: Caller;
  readonly say: Say;
}

/** It is served as a POST to its name. */
export interface Command<Args = unknown, Result = unknown> {
  readonly access: Exclude<Access, 'open'>;
  /** Whether it also works once the storage is closed. */
  readonly whileDrained?: boolean;
  /** Throws an `InvalidRequestError` that names the argument at fault. */
  parse(body: unknown): Args;
  run(args: Args, call: Call): Result | Promise<Result>;
}

export interface Route {
  readonly method: 'GET' | 'POST';
  /** In Hono's notation. */
  readonly path: string;
  readonly access: Access;
  handle(request: Request, caller: Caller): Response | Promise<Response>;
}

export interface AdminModule {
  readonly commands?: Readonly<Record<string, Command>>;
  readonly routes?: readonly Route[];
}

/** The commands of a function that makes a module, as `AdminClient` wants them. */
export type CommandsOf<Make extends (...parts: never[]) => AdminModule> = NonNullable<ReturnType<Make>['commands']>;

/** An argument that is on or off. */
export const FLAG = v.optional(v.boolean());

type ArgumentsOf<Takes extends v.ObjectEntries> = v.InferOutput<v.StrictObjectSchema<Takes, undefined>>;

/** `takes` has a Valibot schema for each argument. Any other argument is refused. */
export function command<Takes extends v.ObjectEntries, Result>({
  takes,
  ...rest
}: { readonly takes: Takes } & Omit<Command<ArgumentsOf<Takes>, Result>, 'parse'>): Command<
  ArgumentsOf<Takes>,
  Result
> {
  const schema = v.strictObject(takes, `expected an object with {${Object.keys(takes).join(', ')}}`);
  const parse = (body: unknown): ArgumentsOf<Takes> => {
    // To Valibot, an array is an object.
    const parsed = v.safeParse(schema, Array.isArray(body) ? undefined : body);
    if (parsed.success) return parsed.output;
    const [issue] = parsed.issues;
    throw new InvalidRequestError(`Bad argument ${v.getDotPath(issue) ?? 'list'}: ${issue.message}`);
  };
  return { ...rest, parse };
}
