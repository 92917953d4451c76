// Whether a face or a hand is in place, and if not, what its owner should do.

// A box's longer side, and its centre's distance from the picture's, as shares of the picture's shorter side.
// Under `present` it is a passer-by. The gap up to `near` keeps somebody who sways from coming and going.
const LIMITS = {
  face: { present: 0.16, near: 0.24, offCentre: 0.33 },
  hand: { present: 0.25, near: 0.45, offCentre: 0.33 },
};
const RIVAL_SHARE = 0.75; // Of the nearest one's size. With two so alike, it is unclear who is asking.
// Where liveness cannot be told, by the server's cause. Such a frame is not an attempt.
const UNTOLD = { small: "closer", close: "back", blurred: "still", grey: "light" };

/**
 * `found` is what the server found in a picture of this `size`. Returns null where nobody is there, or else the `box`
 * and, unless it is in place, the name of some `advice`, perhaps with the server's own `detail`.
 */
export function place(found, size, kind) {
  const unit = Math.min(size.width, size.height);
  const limits = LIMITS[kind];
  const share = ({ box }) => Math.max(box[2], box[3]) / unit;
  const [first, second] = found.filter((one) => share(one) >= limits.present);
  if (!first) return null;
  const { box, error, live } = first;
  const [x, y] = centre(box);
  if (second && share(second) >= RIVAL_SHARE * share(first)) return { box, advice: "alone" };
  if (share(first) < limits.near) return { box, advice: "closer" };
  if (Math.hypot(x - size.width / 2, y - size.height / 2) > limits.offCentre * unit) return { box, advice: "centre" };
  // A picture of a face is in place: it is asked about and refused, and so leaves an attempt on record.
  if (!error || live === false) return { box };
  return { box, advice: UNTOLD[error.cause] ?? "poor", detail: error.detail };
}

/** Whether two boxes, a moment apart, can be one person's. */
export function follows(box, earlier) {
  const [[x, y], [earlierX, earlierY]] = [box, earlier].map(centre);
  return Math.hypot(x - earlierX, y - earlierY) < Math.max(box[2], earlier[2]) / 2;
}

const centre = ([left, top, width, height]) => [left + width / 2, top + height / 2];
