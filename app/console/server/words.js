// The console's words for each of the server's codes. The server's own speak to programmers, of fields and options.

// The server's detail has the particulars, so it stays, with the API's terms as the forms have them.
const AS_TOLD = null;
// One code serves both, and only its detail says which.
const found = (detail) => (/\d hands\b/.test(detail) ? "hands" : "faces");
const OPERATOR = "Tell whoever runs the server.";

/** By code: [title, what it means and what to do]. */
const ERRORS = {
  ambiguous_layout: ["It is not plain whose each file is", "Give the files again, and answer the question."],
  bad_networks: ["The face networks cannot be used", AS_TOLD],
  blank_image: ["The picture is blank", AS_TOLD],
  broken_opencv: ["The server is not installed properly", AS_TOLD],
  busy: ["The server is busy", "Nothing was changed. Try again in a moment."],
  cancelled: ["It was cancelled", "Somebody cancelled it before it ended."],
  cannot_fetch: ["The networks cannot be downloaded", AS_TOLD],
  cannot_start: ["The server cannot use its settings or data", AS_TOLD],
  face_too_small: ["Too small to judge", "Come closer, or use a larger picture."],
  forbidden: ["This key may not do that", AS_TOLD],
  gallery_exists: ["That name is taken", "There is a gallery of that name. Choose another."],
  gallery_not_found: ["No such gallery", "It may have been erased. Check its name with whoever gave you the key."],
  internal_error: ["The server has failed", AS_TOLD],
  invalid_request: ["This cannot be used as it is", AS_TOLD],
  job_interrupted: ["The job was interrupted", AS_TOLD],
  job_not_found: ["No such job", "Only the latest jobs of each gallery are kept."],
  key_not_found: ["No such key", "It has been revoked or replaced."],
  mixed_frames: ["The pictures show different people", "Try again, one person at a time."],
  model_not_found: ["No such model", "It was deleted, or went with an erasure or a retraining."],
  no_face_found: [
    "No face found",
    "Face the camera, in even light, and come a little closer. A face that is already cut out belongs in a gallery of “Cropped faces”.",
  ],
  no_hand_found: ["No hand found", "Show the whole back of one hand, with the fingers stretched out."],
  no_networks: ["A network is missing on the server", AS_TOLD],
  not_cancellable: ["It cannot be cancelled", "An erasure always runs to its end."],
  not_enough_samples: ["Not enough samples", AS_TOLD],
  not_found: ["It is not there", AS_TOLD],
  not_live: ["The face is not known to be live", AS_TOLD],
  not_trained: [
    "There is nobody to recognise yet",
    "Somebody has to be enrolled first. That needs an enroll or admin key.",
  ],
  out_of_memory: ["The server ran out of memory", AS_TOLD],
  poor_quality: ["The picture is too poor to identify anybody", AS_TOLD],
  sample_not_found: ["No such sample", "Somebody has erased it."],
  several_faces: [
    "There are several to choose from",
    ({ boxes, detail }) =>
      `Not enrolled: it has ${boxes?.length ?? "several"} ${found(detail)}. Choose which one to enrol.`,
  ],
  sighting_not_found: ["No such sighting", "It has expired, or somebody has removed it."],
  storage_full: ["The server’s disk is full", `Nothing was lost, and erasing still works. ${OPERATOR}`],
  storage_unavailable: ["The server cannot reach its data", `Try again in a moment. ${OPERATOR}`],
  subject_changed: ["Somebody else has changed this subject", "Nothing was saved. Close this, and look at them again."],
  subject_exists: ["That name is taken", "Another subject has it. Choose another, or merge the two."],
  subject_expired: ["The subject’s date has passed", AS_TOLD],
  subject_not_found: ["No such subject", "Nobody here has that name. They may have been renamed or erased."],
  too_large: ["That is too large", AS_TOLD],
  too_slow: ["The upload was too slow", "Try again on a better connection, or with fewer files."],
  unauthorized: ["That key does not work", AS_TOLD],
  unreadable_image: ["The picture cannot be read", AS_TOLD],
  unsupported_format: ["That kind of file cannot be read", AS_TOLD],
  visitor_not_found: ["No such visitor", "They have been named or dismissed, or their pictures have expired."],
};

/** By code: what to say of a file that was taken with a warning. */
const WARNINGS = {
  erased_before: AS_TOLD,
  erased_sample: AS_TOLD,
  expired: AS_TOLD,
  layout: AS_TOLD,
  matches_other: AS_TOLD,
  poor_quality: AS_TOLD,
  retired: AS_TOLD,
  same_sample: AS_TOLD,
  several_faces: ({ boxes, detail, sample_id: id }) =>
    id
      ? `Of its ${boxes.length} ${found(detail)}, the one shown was enrolled.`
      : `One of its ${boxes.length} ${found(detail)} would be enrolled.`,
  similar_name: AS_TOLD,
  unlike_subject: AS_TOLD,
  unusual_shape: AS_TOLD,
};

/** The API's names that are no plain words, as the console's forms label them. */
const LABELS = {
  dims: "Dimensions",
  display_name: "Display name",
  expires_column: "Column of last days",
  face_crop: "Cropped faces",
  false_match_rate: "False match rate",
  file_column: "Which column names their picture?",
  keep_sightings_days: "Days to keep them",
  keep_unknown_faces: "Keep unknown faces",
  learn_from: "Learn the projection on",
  metadata: "Details",
  name_column: "Column of names",
  neighbors: "Neighbours (k)",
  pca_dims: "PCA dimensions",
  ridge: "Ridge (λ)",
  salt_and_pepper: "Salt and pepper",
  subject_column: "Which column names the subject?",
  subject_from: "Names come from",
  train_per_subject: "Train on",
};
// A quotation is the user's own text, and is matched only so that it is left alone.
const TERM = new RegExp(
  `(?<!\\w)'[^']*'|(?<![\\w/.])\`?(?:\\w+\\.)*(${Object.keys(LABELS).join("|")})\\b(?![./]\\w)\`?`,
  "g",
);
const PHRASES = [
  [/ \(recipes\[\d+\]\)/, ""], // A form shows a recipe's name, not its place.
  [/\b(?:Input|String|List) should/g, "It must"],
  [/greater than or equal to/g, "at least"],
  [/less than or equal to/g, "at most"],
  [/subject_from (?:filename|stem)/, "the names taken from the files"],
  [/import again with readmit/, "tick “Bring back” in a preview or a dry run"],
  [/the method 'auto' and no other field/, "the method Automatic and no settings"],
  [/send several frames with combine=true/, "let the camera take several frames"],
  [/`/g, ""],
];

/** A text of the server's, in the forms' terms. */
export function plainly(text = "") {
  const rephrased = PHRASES.reduce((so, [phrase, words]) => so.replace(phrase, words), text);
  return rephrased.replace(TERM, (quotation, name) => (name ? `“${LABELS[name]}”` : quotation));
}

const said = (words, about) => (typeof words === "function" ? words(about) : (words ?? plainly(about.detail)));

/** `{ title, detail }` for a problem, or for a file that failed. */
export function worded(problem) {
  const [title = problem.title, words] = (!problem.isOwn && ERRORS[problem.code]) || [];
  return { title, detail: problem.isOwn ? problem.detail : said(words, problem) };
}

/** `warning` is as in an import's report. */
export const warningText = (warning) => said(WARNINGS[warning.code], warning);

/** The warnings of a sample that has just been enrolled. */
export const warningsOf = ({ id, boxes, warnings, warning_codes: codes }) =>
  warnings.map((detail, place) => warningText({ code: codes[place], detail, boxes, sample_id: id }));
