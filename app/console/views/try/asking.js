// Asking who a probe is. A probe is `{ file }` or `{ vector }`.

import { ask, formData, path } from "../../server/api.js";

export const RATES = [
  ["", "As the model was trained"],
  ["0.001", "Strict: 1 stranger in 1,000 is named"],
  ["0.01", "Usual: 1 stranger in 100 is named"],
  ["0.1", "Lenient: 1 stranger in 10 is named"],
  ["1", "Always name the best candidate"],
];
export const LIVENESS = [
  ["", "Check the webcam, and not a chosen picture"],
  ["check", "Check: refuse photos and screens"],
  ["require", "Require: also refuse what cannot be told"],
  ["off", "Off"],
];
const USUAL_RATE = 0.01;

/** The answer also says whether it was `lenient`: so many strangers get a name then that a name is only a guess. */
export async function classify(gallery, { file, vector }, query, signal) {
  const sent = file ? { body: formData({ files: file }) } : { json: { vectors: [vector] } };
  // A gallery's first request trains its model, and the server is busy until that is done.
  const answer = await ask(path`galleries/${gallery.name}/classify`, { ...sent, query, signal, mostRetries: Infinity });
  return { ...answer, lenient: answer.false_match_rate > USUAL_RATE };
}

/** Among the results for one picture, the face that lies at `box`. An answer may list them in any order. */
export function resultAt(results, box) {
  const distance = (result) => (box && result.box ? Math.hypot(result.box[0] - box[0], result.box[1] - box[1]) : 0);
  return results.reduce((nearest, result) => (distance(result) < distance(nearest) ? result : nearest));
}
