// What the TypeScript examples read from the environment.

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}.`);
  return value;
}

export const holdpoint = process.env.HOLDPOINT_URL ?? "http://127.0.0.1:8080";
export const credential = { Authorization: `Bearer ${required("HOLDPOINT_KEY")}` };
