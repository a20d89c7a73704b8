// The token travels in a header and in no cookie, so the browser never sends it for another site or port.

const tokenKey = "daysync.token";

export const storedToken = () => sessionStorage.getItem(tokenKey) || localStorage.getItem(tokenKey);

/**
 * @param {string} token
 * @param {boolean} remember beyond this tab
 */
export function keepToken(token, remember) {
  (remember ? localStorage : sessionStorage).setItem(tokenKey, token);
}

export function forgetToken() {
  sessionStorage.removeItem(tokenKey);
  localStorage.removeItem(tokenKey);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function send(path, options) {
  const headers = { Authorization: `Bearer ${encodeToken(storedToken() || "")}` };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the daemon does not answer");
  });
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event("token-refused"));
  const { error } = await response.json().catch(() => ({ error: { message: `status ${response.status}` } }));
  throw new Error(error.hint ? `${error.message} (${error.hint})` : error.message);
}

/**
 * A header cannot hold every character. No token has those, so the daemon refuses this one.
 * @param {string} token
 */
const encodeToken = (token) => token.replace(/[^!-~]/g, " ");

/**
 * @template {keyof Replies} Command
 * @param {Command} command
 * @param {object} request
 * @returns {Promise<Replies[Command]>}
 */
export async function call(command, request = {}) {
  return (await send(command, { method: "POST", body: JSON.stringify(request) })).json();
}

/**
 * Reads server-sent events until the signal, and connects again when they break off. EventSource cannot send a header.
 * @param {AbortSignal} signal
 * @param {(change: Change) => void} changed
 * @param {(cause: string) => void} lost
 */
export async function follow(signal, changed, lost) {
  for (let pause = 500; !signal.aborted; pause = Math.min(pause * 2, 10000)) {
    let cause = "the daemon does not answer";
    let worked = false;
    try {
      const body = /** @type {ReadableStream<Uint8Array<ArrayBuffer>>} */ ((await send("events", { signal })).body);
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      for (let unread = "", read = await reader.read(); !read.done; read = await reader.read()) {
        const events = (unread + read.value).split("\n\n");
        unread = events.pop() || "";
        for (const event of events) changed(JSON.parse(event.slice("data:".length)));
        pause = 500;
        worked = true;
      }
    } catch (error) {
      if (!(error instanceof TypeError)) cause = messageOf(error);
    }
    // A proxy ends a stream that is silent, so only a try that brings nothing counts as a loss.
    if (!signal.aborted && !worked) lost(cause);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/**
 * Lets one call of `work` go on at a time. Calls that come meanwhile make one more.
 * @param {() => Promise<void>} work which does not throw
 */
export function oneAtATime(work) {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    for (busy = true; wanted; await work()) wanted = false;
    busy = false;
  };
}
