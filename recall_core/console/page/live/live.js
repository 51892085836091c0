// The connection: it brings the state and the pictures, and comes back by itself.
import { openSocket, Refusal, request, takeSecret } from "../common/api.js";
import { update } from "../common/state.js";
import { draw } from "./picture.js";

const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 8000; // the server speaks every two seconds
const UNAUTHORIZED = 401;
const TRY_AGAIN_LATER = 1013;
const UNREACHABLE = {
  title: "The robot cannot be reached",
  advice: "It may be restarting, or this device may be off its network. This page keeps trying.",
};

/** @type {WebSocket | undefined} */
let socket;

/** A hidden page asks for no pictures, so that the robot makes none. */
function askForPicture() {
  if (socket?.readyState === WebSocket.OPEN) socket.send(document.hidden ? "rest" : "next");
}

/** @returns {Promise<import("../common/state.js").Trouble>} why it ended */
function listen() {
  const own = openSocket();
  socket = own;
  return new Promise((resolve) => {
    const giveUp = () => {
      own.onmessage = null;
      own.close();
      resolve(UNREACHABLE);
    };
    let silence = setTimeout(giveUp, SILENCE_MILLISECONDS);
    own.onopen = askForPicture;
    own.onmessage = ({ data }) => {
      clearTimeout(silence);
      silence = setTimeout(giveUp, SILENCE_MILLISECONDS);
      if (data instanceof Blob) return draw(data).finally(askForPicture);
      const sections = JSON.parse(data);
      return update("rules" in sections ? { ...sections, cutOff: null } : sections);
    };
    own.onclose = ({ code, reason }) => {
      clearTimeout(silence);
      const full = { title: "Too many pages are open", advice: `${reason} Close one of them.` };
      resolve(code === TRY_AGAIN_LATER ? full : UNREACHABLE);
    };
  });
}

export async function stayConnected() {
  document.addEventListener("visibilitychange", askForPicture);
  for (;;) {
    takeSecret();
    try {
      await request("hello", { signal: AbortSignal.timeout(SILENCE_MILLISECONDS) });
      update({ cutOff: await listen(), boxes: [], job: null });
    } catch (error) {
      if (error instanceof Refusal && error.status === UNAUTHORIZED) {
        update({
          cutOff: { title: "This page needs its link", advice: error.message },
          rules: null,
        });
        await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
        continue;
      }
      const refused = error instanceof Refusal && error.status && error.status < 500;
      update({ cutOff: refused ? { title: "No entry", advice: error.message } : UNREACHABLE });
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
}
