export const [, , kind, name] = location.pathname.split("/");
export const PARTS = [0, 1, 2, 3];

export async function load(part, delay = 0) {
  const reply = await fetch(`/api/text?${new URLSearchParams({ kind, name, part, delay })}`);
  return (await reply.json()).text;
}
