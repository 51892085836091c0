// Teaching from the device's own photos, or from a video.
import { upload } from "../common/api.js";
import { find, input, onSubmit, part, write } from "../common/dom.js";
import { suggestNames } from "../common/names.js";
import { attempt } from "../common/notices.js";
import { closePanel, openPanel } from "../common/panels.js";
import { state, watch } from "../common/state.js";
import { goToReview } from "./review.js";

const name = input("photos-name");
suggestNames(name);

watch(["mode"], () => {
  const how =
    state.mode === "objects"
      ? "The robot picks out the object that they have in common."
      : "The robot takes each picture whole, so let the object fill it.";
  write("photos-hint", `Show one object from several sides. ${how}`);
});

function begin() {
  find("photos-panel", HTMLFormElement).reset();
  openPanel({ panel: "photos" });
  name.focus();
  part("teaching").scrollIntoView({ block: "nearest" });
}

for (const each of document.querySelectorAll(".from-photos")) each.addEventListener("click", begin);

onSubmit("photos-panel", () =>
  attempt("teaching-error", async () => {
    const files = [...(input("photos-files").files ?? [])];
    if (!(await upload("photos", files, { name: name.value }))) return;
    closePanel();
    goToReview();
  }),
);
