// Telling the person something, and asking first.
import { Refusal } from "./api.js";
import { button, find, isShown, make, part, write } from "./dom.js";

const TOAST_MILLISECONDS = 6000;
const question = find("question", HTMLDialogElement);
let fading = 0;

/** @param {string} text */
export function tell(text) {
  write("toast", text);
  clearTimeout(fading);
  fading = setTimeout(write, TOAST_MILLISECONDS + 40 * text.length, "toast", "");
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {string} yes
 * @param {boolean} harmful
 * @param {Node | string} more shown below the lines
 * @returns {Promise<boolean>}
 */
export function ask(title, lines, yes, harmful = true, more = "") {
  write("question-title", title);
  write("question-yes", yes);
  button("question-yes").classList.toggle("danger", harmful);
  part("question-text").replaceChildren(...lines.map((line) => make("p", {}, line)), more);
  question.returnValue = "";
  question.showModal();
  return new Promise((resolve) => {
    question.addEventListener("close", () => resolve(Boolean(question.returnValue)), {
      once: true,
    });
  });
}

/** @type {Set<string>} */
const underWay = new Set();

/**
 * Shows a refusal in the element `errorId`. A second tap while the work runs does nothing.
 * @param {string} errorId
 * @param {() => Promise<unknown>} work
 */
export async function attempt(errorId, work) {
  if (underWay.has(errorId)) return;
  underWay.add(errorId);
  write(errorId, "");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (errorId !== "toast" && isShown(part(errorId))) write(errorId, error.message);
    else tell(error.message);
  } finally {
    underWay.delete(errorId);
  }
}

/**
 * For work in the background, whose refusal the page's status explains already.
 * @param {unknown} error
 */
export function ignoreRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
}
