// The slider. It sets the robot's own threshold, so the names in the picture are the real effect.
import { command } from "../common/api.js";
import { input, part, write } from "../common/dom.js";
import { attempt } from "../common/notices.js";
import { state, watch } from "../common/state.js";
import { counted } from "../common/words.js";

// For so long after a move, the robot's report may still be of an earlier position.
const SETTLE_MILLISECONDS = 2500;
// Each position that is sent takes a step of the undo history, so a run of key presses sends one.
const REST_MILLISECONDS = 700;
const slider = input("threshold");
let moving = false;
let chosen = 0;
let resting = 0;
let settling = 0;

function render() {
  slider.disabled = state.threshold === null || Boolean(state.rules?.viewOnly);
  if (!moving && state.threshold !== null) slider.valueAsNumber = 100 * state.threshold;
  slider.setAttribute("aria-valuetext", `${slider.value}% sure`);
}

function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    moving = slider.matches(":active");
    render();
  }, SETTLE_MILLISECONDS);
}

/** One request at a time, until the robot has the position that was chosen last. */
async function send() {
  try {
    for (let sent; sent !== chosen; ) {
      sent = chosen;
      clearTimeout(settling);
      await command("threshold", { percent: sent });
    }
  } finally {
    settle();
  }
}

slider.oninput = () => {
  moving = true;
  settle();
  render();
};
slider.onchange = () => {
  chosen = slider.valueAsNumber;
  clearTimeout(resting);
  resting = setTimeout(attempt, REST_MILLISECONDS, "balance-error", send);
};

watch(["threshold", "rules"], render);
watch(["categories"], () => {
  part("balance").hidden = !state.categories?.length;
});
watch(["boxes", "blind"], () => {
  const { length } = state.blind ? [] : state.boxes;
  const named = state.boxes.filter(({ name }) => name).length;
  const effect = `It names ${named} of the ${counted(length, "object")} in view.`;
  const alone = `It ${named ? "names" : "does not name"} what is in view.`;
  write("threshold-effect", length > 1 ? effect : length ? alone : "Nothing is in view.");
});
