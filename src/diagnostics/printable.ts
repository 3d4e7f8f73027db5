/** Keeps users' keys and names from steering the terminal on which a report is shown. */

export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '\ufffd');
}
