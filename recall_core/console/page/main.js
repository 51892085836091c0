// Each part wires itself to the page as it is imported, and follows `state`.
import "./boxes.js";
import "./job.js";
import "./library.js";
import "./model.js";
import "./photos.js";
import "./status.js";
import "./threshold.js";
import { stayConnected } from "./live.js";

stayConnected();
