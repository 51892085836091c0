// The live picture.
import { find, part, write } from "../common/dom.js";
import { state, watch } from "../common/state.js";

const canvas = find("picture", HTMLCanvasElement);
let drawn = false;

/** @param {Blob} jpeg */
export async function draw(jpeg) {
  const image = await createImageBitmap(jpeg);
  if (canvas.width !== image.width || canvas.height !== image.height) {
    Object.assign(canvas, { width: image.width, height: image.height });
    part("frame").style.setProperty("--aspect", `${image.width / image.height}`);
  }
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  image.close();
  drawn = true;
  veil();
}

/** An old picture must not pass for a live one. */
function veil() {
  const stopped = state.blind || Boolean(state.cutOff);
  if (stopped) drawn = false;
  part("no-picture").hidden = drawn;
  part("boxes").hidden = !drawn;
  write("no-picture", stopped ? "No picture" : "Waiting for the picture");
}

watch(["blind", "cutOff"], veil);
