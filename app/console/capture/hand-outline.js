// The outline in which to hold a hand before the camera. It is only a guide: the whole frame is sent.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

export const HAND_ADVICE = "Hold the back of either hand in the outline, flat and still, with the fingers stretched out.";

export const handOutline = () => h("div.hand-outline", icon("hand"));
