// The card beside the picture shows one thing at a time.
import { catchFocus, part, write } from "./dom.js";
import { state, update, watch } from "./state.js";

const PANELS = ["idle", "chosen", "photos", "where", "job"];

/** @param {Partial<import("./state.js").State>} wanted */
export function openPanel(wanted) {
  write("teaching-error", "");
  update({ chosen: null, sought: "", ...wanted });
}

export const closePanel = () => openPanel({ panel: "idle" });

function idleHint() {
  if (state.rules?.viewOnly) return "This page is for looking only.";
  if (state.mode === "center")
    return "Hold something inside the box, then tap it. Tap a wrong name to correct it.";
  return "Tap an object to teach it, or a wrong name to correct it.";
}

watch(["panel", "job", "drafts"], () => {
  const shown = state.job ? "job" : state.panel;
  const hadFocus = part("teaching").contains(document.activeElement);
  for (const panel of PANELS) part(`${panel}-panel`).hidden = panel !== shown;
  const reviewing = state.drafts.length > 0 && !state.rules?.viewOnly;
  part("teaching").classList.toggle("resting", shown === "idle" && reviewing);
  if (hadFocus) catchFocus(part("teaching"), part("review"));
});

watch(["categories", "mode", "rules"], () => {
  const untaught = state.categories?.length === 0 && !state.rules?.viewOnly;
  const title = untaught ? "Teach it its first object" : "Teach it something";
  write("idle-title", state.rules?.viewOnly ? "What the robot sees" : title);
  write("idle-hint", untaught ? "" : idleHint());
  part("first-steps").hidden = !untaught;
});

for (const back of document.querySelectorAll(".back")) back.addEventListener("click", closePanel);
part("teaching").addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !state.job) closePanel();
});
