// Makes calls with the installed TypeScript SDK. Each line in is a call, and each line out is [its number, a value].
import { createInterface } from "node:readline";
import * as pagetext from "pagetext-client";

async function* values(url, key, call, urls, options) {
  const client = new pagetext.Client(url, key);
  if (call === "verify") {
    const [body, headers, secret] = urls;
    yield pagetext.verifyCallback(...(options.raw ? [Buffer.from(body), new Headers(headers)] : [body, headers]), secret);
  } else if (call === "snapshot") {
    const found = await client.snapshot(...urls);
    yield found && [found.type.replace(" ", ""), await found.text()];
  } else if (call === "book") yield Buffer.from(await (await client.book(urls, options)).arrayBuffer()).toString("hex");
  else if (["extraction", "revision", "revisions"].includes(call)) yield client[call](...urls, options);
  else yield* await client[call](urls, options);
}

for await (const line of createInterface({ input: process.stdin })) {
  const [number, ...asked] = JSON.parse(line);
  const print = (...value) => console.log(JSON.stringify([number, ...value]));
  try {
    for await (const value of values(...asked)) print(value);
  } catch (error) {
    if (!(error instanceof pagetext.PagetextError)) throw error;
    print({ raised: error.code, status: error.status ?? null });
  }
  print();
}
