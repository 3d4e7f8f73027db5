/** The frame of each part of the page. */
import type { ComponentChildren } from 'preact';

interface CardProps {
  /** Also its anchor, in lower case. */
  readonly title: string;
  readonly note?: string;
  readonly tools?: ComponentChildren;
  readonly error?: string;
  readonly children: ComponentChildren;
}

export function Card({ title, note, tools, error, children }: CardProps) {
  return (
    <section class="card" id={title.toLowerCase()} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <p class="note">{note}</p>
        {tools}
      </header>
      {error && <Alert text={error} />}
      {children}
    </section>
  );
}

export function Alert({ text }: { readonly text: string }) {
  return (
    <p role="alert" class="notice bad">
      {text}
    </p>
  );
}
