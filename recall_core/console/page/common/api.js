// Requests to the console's server, with the secret from the link.
import { state } from "./state.js";

const KEPT_AS = "recall-secret";
let secret = "";

/** What the server, or the lack of it, has to say to the person. */
export class Refusal extends Error {
  status = 0;
}

/** Out of the address bar, where others could read it off the screen. */
export function takeSecret() {
  const given = location.hash.match(/^#([\w-]+)$/)?.[1];
  if (given) history.replaceState(null, "", location.pathname);
  try {
    if (given) localStorage.setItem(KEPT_AS, given);
    secret = localStorage.getItem(KEPT_AS) ?? "";
  } catch {
    secret = given ?? secret; // a browser that blocks storage needs the link each time
  }
}

export function openSocket() {
  const address = `${location.origin.replace("http", "ws")}/api/live`;
  return new WebSocket(address, secret ? ["recall", secret] : ["recall"]);
}

/**
 * @param {string} path
 * @param {RequestInit} how
 */
export async function request(path, how) {
  const headers = { Authorization: `Bearer ${secret}` };
  const response = await fetch(`api/${path}`, { ...how, headers }).catch((error) => {
    throw how.signal?.aborted ? error : new Refusal("The robot cannot be reached just now.");
  });
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  const refusal = new Refusal(said.error ?? "Something went wrong on the robot.");
  throw Object.assign(refusal, { status: response.status });
}

/**
 * @param {string} path
 * @param {string} name
 */
export async function lookUp(path, name) {
  return (await request(`${path}?${new URLSearchParams({ name })}`, {})).json();
}

/**
 * @param {string} path
 * @param {object} fields
 * @returns {Promise<boolean>} false if somebody canceled it
 */
export async function command(path, fields = {}) {
  const response = await request(path, { method: "POST", body: JSON.stringify(fields) });
  return !(await response.json()).canceled;
}

let sending = new AbortController();

/**
 * The files go end to end, and their names stay here.
 * @param {string} path
 * @param {Blob[]} files
 * @param {Record<string, string>} query
 * @returns {Promise<any>} null if somebody canceled it
 */
export async function upload(path, files, query) {
  const body = new Blob(files);
  if (state.rules && files.length > state.rules.photos) {
    throw new Refusal(`At most ${state.rules.photos} photos can be sent at a time.`);
  }
  if (state.rules && body.size > state.rules.bytes) {
    throw new Refusal(`At most ${state.rules.bytes / 1e6} MB can be sent at a time.`);
  }
  const all = new URLSearchParams({ ...query, sizes: files.map((file) => file.size).join() });
  sending = new AbortController();
  const { signal } = sending;
  try {
    const reply = await (await request(`${path}?${all}`, { method: "POST", body, signal })).json();
    return reply.canceled ? null : reply;
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  }
}

export async function cancel() {
  if (state.job?.stage === "sending") sending.abort();
  await command("cancel");
}
