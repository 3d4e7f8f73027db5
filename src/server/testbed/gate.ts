/** Stands between clients and every node's engine. It strikes statements with faults, and holds them during a control. */
import type { Eventually } from '../../base/eventually.ts';
import { Signal } from '../../base/signal.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Clock } from '../../env/clock.ts';
import type { Engine, QueryOptions, Result, Statement } from '../../query/api.ts';
import { type Attempt, Faults, type Strike } from './faults.ts';
import { WriteOrder } from './write-order.ts';

type Run = () => Eventually<Result>;

export class Gate {
  readonly faults = new Faults();
  readonly order: WriteOrder;
  private isShut = false;
  private running = 0;
  private readonly changed = new Signal();
  /** Each ends a delay at once. */
  private readonly delays = new Set<() => void>();

  constructor(private readonly clock: Clock) {
    this.order = new WriteOrder(clock);
  }

  guard(engine: Engine, node: Coordinator): Engine {
    const guarded = (statement: Statement): Statement => new GuardedStatement(statement, this, node);
    return {
      ...engine,
      plan: (...args) => guarded(engine.plan(...args)),
      prepared: (...args) => guarded(engine.prepared(...args)),
      batch: (kind, items, options) => {
        const plain = items.map((item) => ({ ...item, statement: (item.statement as GuardedStatement).inner }));
        const texts = plain.map(({ statement }) => statement.text);
        const write = () => this.order.write(options, (timed) => engine.batch(kind, plain, timed));
        return this.pass({ texts, batch: kind, consistency: options.consistency, node }, write);
      },
    };
  }

  /** Runs a task once the statements under way are over. New ones wait for it. One task at a time. */
  async alone<T>(task: () => Promise<T>): Promise<T> {
    this.isShut = true;
    try {
      while (this.running > 0) await this.changed.wait();
      return await task();
    } finally {
      this.isShut = false;
      this.changed.notify();
    }
  }

  /** Forgets the faults, and lets the delayed statements go on. */
  async relent(): Promise<void> {
    this.faults.clear();
    for (const end of this.delays) end();
    await Promise.resolve();
  }

  pass(attempt: Attempt, run: Run): Eventually<Result> {
    const strike = this.faults.isEmpty ? undefined : this.faults.strike(attempt);
    return strike ? this.suffer(strike, run) : this.admit(run);
  }

  private admit(run: Run): Eventually<Result> {
    if (this.isShut) return this.changed.wait().then(() => this.admit(run));
    const result = run();
    if (result instanceof Promise) {
      this.running++;
      result.then(this.leave, this.leave);
    }
    return result;
  }

  private readonly leave = (): void => {
    if (--this.running === 0) this.changed.notify();
  };

  private async suffer({ delayMs, applied, error }: Strike, run: Run): Promise<Result> {
    if (delayMs) {
      await new Promise<void>((resolve) => {
        const end = (): void => {
          cancel();
          this.delays.delete(end);
          resolve();
        };
        const cancel = this.clock.after(delayMs, end);
        this.delays.add(end);
      });
    }
    if (error === undefined) return this.admit(run);
    if (applied) await this.admit(run);
    throw error;
  }
}

class GuardedStatement implements Statement {
  constructor(
    readonly inner: Statement,
    private readonly gate: Gate,
    private readonly node: Coordinator,
  ) {}

  get text(): string {
    return this.inner.text;
  }

  get variables(): Statement['variables'] {
    return this.inner.variables;
  }

  get partitionKeyIndexes(): readonly number[] {
    return this.inner.partitionKeyIndexes;
  }

  get columns(): Statement['columns'] {
    return this.inner.columns;
  }

  execute(options: QueryOptions): Eventually<Result> {
    const { inner, gate, node } = this;
    const run = (timed: QueryOptions) => inner.execute(timed);
    return gate.pass({ texts: [inner.text], consistency: options.consistency, node }, () =>
      inner.columns.length > 0 ? run(options) : gate.order.write(options, run),
    );
  }
}
