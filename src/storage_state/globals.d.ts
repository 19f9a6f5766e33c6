/** What `structured-value.js` returns. */
interface StructuredValues {
  encode(name: string, value: unknown, spend: (size: number) => void): (string | Promise<string>)[];
  decode(record: object, name: string): Promise<any>;
  toJson(value: unknown): string;
}
