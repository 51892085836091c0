// The small pictures of what was taken.
import { make, place } from "../common/dom.js";

/**
 * @typedef {object} Shot
 * @property {string} image empty for a file that cannot be read
 * @property {string} caption empty for a crop from the camera
 * @property {boolean} taken
 * @property {string} reason why it is left out
 * @property {import("../common/state.js").Shares | null} box
 */

/**
 * @param {Shot} shot
 * @param {number} index
 */
export function shotItem({ image, caption, taken, reason, box }, index) {
  if (!image) return make("li", { className: "unreadable" }, make("p", {}, caption));
  const alt = caption
    ? `${caption}${box ? ", with what was taken marked" : ""}`
    : `View ${index + 1}`;
  const picture = make("div", {}, make("img", { src: image, alt }));
  if (box) place(picture.appendChild(make("span", { className: "taken" })), box);
  const item = make("li", { className: taken ? "" : "left-out" }, picture);
  if (caption) item.append(make("p", {}, taken ? caption : `${caption}: left out, as ${reason}`));
  return item;
}
