// Plays the user of a browser that a test started: opens a frozen, a discarded and a mail tab, and stays on the last.
const [engine, port, site] = process.argv.slice(2);

async function connect(url) {
  const socket = new WebSocket(url);
  await new Promise((done) => (socket.onopen = done));
  let lastId = 0;
  const waiting = new Map();
  socket.onmessage = ({ data }) => waiting.get(JSON.parse(data).id)?.(JSON.parse(data));
  return async (method, params = {}, sessionId) => {
    socket.send(JSON.stringify({ id: ++lastId, method, params, sessionId }));
    const answer = await new Promise((done) => waiting.set(lastId, done));
    if (answer.error) throw new Error(`${method}: ${JSON.stringify(answer)}`);
    return answer.result;
  };
}

async function firefox() {
  const send = await connect(`ws://127.0.0.1:${port}/session`);
  await send("session.new", { capabilities: {} });
  for (const path of ["/frozen", "/discarded", "/mail"]) {
    const { context } = await send("browsingContext.create", { type: "tab" });
    for (const url of [`${site}/earlier`, site + path])
      await send("browsingContext.navigate", { context, url, wait: "complete" });
  }
  const [{ context }] = (await send("browsingContext.getTree", { "moz:scope": "chrome" })).contexts;
  const expression = "gBrowser.discardBrowser(gBrowser.tabs.at(-2), true)";
  const { result } = await send("script.evaluate", { expression, target: { context }, awaitPromise: false });
  if (result?.value !== true) throw new Error("The tab was not unloaded.");
  await send("session.end");
}

async function chromium() {
  const send = await connect(
    (await (await fetch(`http://127.0.0.1:${port}/json/version`)).json()).webSocketDebuggerUrl,
  );
  const open = async (...urls) => {
    const { targetId } = await send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    const expression = "document.readyState == 'complete' || new Promise(done => addEventListener('load', done))";
    for (const url of urls) {
      await send("Page.navigate", { url }, sessionId);
      await send("Runtime.evaluate", { expression, awaitPromise: true }, sessionId);
    }
    return { targetId, sessionId };
  };
  const frozen = await open(`${site}/frozen`);
  await send("Target.detachFromTarget", { sessionId: (await open(`${site}/discarded`)).sessionId });
  const discards = await open("chrome://discards/");
  await open(`${site}/earlier`, `${site}/mail`);
  await send("Page.setWebLifecycleState", { state: "frozen" }, frozen.sessionId);
  const expression = `(async () => {
    const provider = (await import("chrome://discards/discards.js")).getOrCreateDetailsProvider();
    const find = async () => (await provider.getTabDiscardsInfo()).infos.find((tab) => tab.tabUrl.endsWith("/discarded"));
    await provider.discardById((await find()).id, 0);
    return (await find()).discardCount;
  })()`;
  const answer = await send("Runtime.evaluate", { expression, awaitPromise: true }, discards.sessionId);
  if (answer.result.value !== 1) throw new Error(`The tab was not discarded: ${JSON.stringify(answer)}`);
  await send("Target.closeTarget", { targetId: discards.targetId });
  // The answer comes before the tab has gone.
  while ((await send("Target.getTargets")).targetInfos.some(({ targetId }) => targetId === discards.targetId));
}

await { chromium, firefox }[engine]();
process.exit();
