// "Where is it?": marked in the picture, or else when and where it was last seen.
import { lookUp } from "../common/api.js";
import { part, place, write } from "../common/dom.js";
import { isKnown } from "../common/names.js";
import { ignoreRefusal } from "../common/notices.js";
import { closePanel, openPanel } from "../common/panels.js";
import { state, watch } from "../common/state.js";
import { ago, quoted } from "../common/words.js";
import { whereInPicture } from "../live/boxes.js";

const ASK_MILLISECONDS = 1000;

/** @type {{seconds: number, place: string, box: import("../common/state.js").Shares | null}[] | null} */
let sightings = null;

/** @param {string} name */
export function seek(name) {
  sightings = null;
  openPanel({ panel: "where", sought: name });
  part("teaching").focus({ preventScroll: true });
  part("stage").scrollIntoView({ block: "start" });
  inquire();
}

async function inquire() {
  const { sought } = state;
  if (!sought || state.cutOff || document.hidden) return;
  const answer = await lookUp("where", sought).catch(ignoreRefusal);
  if (sought === state.sought) sightings = answer ?? null;
  render();
}

function lastSeen() {
  if (!sightings) return "Asking the robot.";
  const [last] = sightings;
  if (!last) return "It is not in view, and has not been seen since the robot started.";
  const where = last.place || (last.box && `at the ${whereInPicture(last.box)} of the picture`);
  const told = `It is not in view. It was last seen ${ago(last.seconds)}`;
  return where ? `${told}, ${where}.` : `${told}. This camera cannot tell where that was.`;
}

function render() {
  const inView = state.blind ? [] : state.boxes.filter(({ name }) => name === state.sought);
  const ghost = state.sought && !state.blind && !inView.length && sightings?.[0]?.box;
  part("ghost").hidden = !ghost;
  if (ghost) place(part("ghost"), ghost);
  if (!state.sought) return;
  const places = new Intl.ListFormat("en").format(
    new Set(inView.map(({ box }) => whereInPicture(box))),
  );
  const depth = sightings?.[0]?.place ? ` It is ${sightings[0].place}.` : "";
  write("where-title", `Where is ${quoted(state.sought)}?`);
  write(
    "where-answer",
    inView.length ? `In view, and marked at the ${places}.${depth}` : lastSeen(),
  );
}

watch(["sought", "boxes", "blind"], render);
watch(["categories"], () => {
  if (state.sought && !isKnown(state.sought)) closePanel();
});
setInterval(inquire, ASK_MILLISECONDS);
