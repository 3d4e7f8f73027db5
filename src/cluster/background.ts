/** A node's timers and unattended tasks, which all end when it stops. */
import { ClientError, ClusterError, messageOf } from '../base/errors.ts';
import type { Env } from '../env/env.ts';

export class Background {
  stopped = false;
  private readonly sleepers = new Set<() => void>();
  private readonly tasks = new Set<Promise<void>>();

  constructor(private readonly env: Env) {}

  /** Throws if the node stops meanwhile. */
  async sleep(delayMs: number): Promise<void> {
    this.checkRunning();
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        cancel();
        this.sleepers.delete(wake);
        resolve();
      };
      const cancel = this.env.clock.after(delayMs, wake);
      this.sleepers.add(wake);
    });
    this.checkRunning();
  }

  /** Runs a task that nobody waits for. It is expected to meet absent peers and full disks, and is tried again later. */
  run(task: () => Promise<unknown>): void {
    if (!this.stopped) void this.track((async () => task())());
  }

  /** Runs `task` again and again, with a pause before each time. */
  every(pauseMs: number, task: () => unknown): void {
    const repeat = async (): Promise<void> => {
      for (;;) {
        await this.sleep(pauseMs);
        this.checkRunning();
        await this.track((async () => task())());
      }
    };
    // Only a stop ends it.
    repeat().catch(() => {});
  }

  /** Whether no task is under way. Those that repeat count only between their pauses. */
  get isIdle(): boolean {
    return this.tasks.size === 0;
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await Promise.all(this.tasks);
  }

  checkRunning(): void {
    if (this.stopped) throw new ClusterError('The node is shutting down');
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const wake of this.sleepers) wake();
    await Promise.all(this.tasks);
  }

  private track(work: Promise<unknown>): Promise<void> {
    const running: Promise<void> = work.then(
      () => void this.tasks.delete(running),
      (error: unknown) => {
        this.tasks.delete(running);
        if (!(error instanceof ClientError)) this.report(error);
      },
    );
    this.tasks.add(running);
    return running;
  }

  private report(error: unknown): void {
    this.env.log.error(
      `Background work failed unexpectedly: ${error instanceof Error ? error.stack : messageOf(error)}`,
    );
  }
}
