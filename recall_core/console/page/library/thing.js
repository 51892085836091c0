// One category: rename it, join it to another, remove a lesson, or forget it.
import { command, lookUp } from "../common/api.js";
import { button, catchFocus, find, input, make, onSubmit, part, write } from "../common/dom.js";
import { isKnown, suggestNames } from "../common/names.js";
import { ask, attempt, ignoreRefusal, tell } from "../common/notices.js";
import { state, watch } from "../common/state.js";
import { counted, quoted } from "../common/words.js";

/** @typedef {{id: string, time: string | null, robot: string, views: number, not_this: boolean}} Lesson */

const UNDOABLE = "Undo can take this back for a while.";
const dialog = find("thing", HTMLDialogElement);
const field = input("rename-to");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
let name = "";

suggestNames(field);

/** @param {string} opened */
export function openThing(opened) {
  name = opened;
  field.value = "";
  write("thing-title", name);
  write("thing-error", "");
  write("lessons-title", "Lessons");
  write(
    "rename-label",
    state.model?.keepsLessons ? "A new name, or one to join it to" : "A new name",
  );
  part("lessons").replaceChildren();
  part("lessons-title").hidden = !state.model?.keepsLessons;
  nameTheButton();
  dialog.showModal();
  showLessons().catch(ignoreRefusal);
}

const joins = () => state.model?.keepsLessons && isKnown(field.value);
const nameTheButton = () => write("rename-submit", joins() ? "Join" : "Rename");

async function showLessons() {
  if (!state.model?.keepsLessons) return;
  const asked = name;
  /** @type {{total: number, lessons: Lesson[]}} */
  const { total, lessons } = await lookUp("lessons", asked);
  if (asked !== name) return;
  const all = counted(total, "lesson");
  write("lessons-title", total > lessons.length ? `The newest ${lessons.length} of ${all}` : all);
  part("lessons").replaceChildren(...lessons.map(lessonRow));
  catchFocus(button("thing-close"));
}

/** @param {Lesson} lesson */
function lessonRow({ id, time, robot, views, not_this }) {
  const when = time ? dates.format(new Date(time)) : "Some time ago";
  const what = `${counted(views, "view")}${not_this ? " of what it is not" : ""}`;
  const remove = () =>
    attempt("thing-error", async () => {
      const lines = [`${when}, ${what}.`, `A thing is forgotten with its last lesson. ${UNDOABLE}`];
      if (!(await ask(`Remove this lesson of ${quoted(name)}?`, lines, "Remove"))) return;
      await command("remove-lesson", { name, id });
      tell("The lesson is removed.");
    });
  const ariaLabel = `Remove the lesson of ${when}`;
  return make(
    "li",
    {},
    make("div", {}, when, make("p", { className: "quiet" }, robot ? `${what}, on ${robot}` : what)),
    make("button", { className: "plain changes", ariaLabel, onclick: remove }, "Remove"),
  );
}

watch(["categories", "model"], () => {
  if (dialog.open && !isKnown(name)) dialog.close();
  if (dialog.open) showLessons().catch(ignoreRefusal);
});

field.addEventListener("input", nameTheButton);
dialog.onclose = () => catchFocus(part("library"));
button("thing-close").onclick = () => dialog.close();

onSubmit("rename", () =>
  attempt("thing-error", async () => {
    const to = field.value.trim();
    const joining = joins();
    const lines = [`All its lessons will count for ${quoted(to)}. ${UNDOABLE}`];
    if (joining && !(await ask(`Join ${quoted(name)} to ${quoted(to)}?`, lines, "Join", false)))
      return;
    await command(joining ? "join" : "rename", { name, to });
    tell(`${quoted(name)} is now ${joining ? "part of " : ""}${quoted(to)}.`);
  }),
);

button("forget").onclick = () =>
  attempt("thing-error", async () => {
    if (!(await ask(`Forget ${quoted(name)}?`, [UNDOABLE], "Forget"))) return;
    await command("forget", { name });
    tell(`It has forgotten ${quoted(name)}.`);
  });
