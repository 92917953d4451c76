// The kinds of gallery, each in a line.

export const KINDS = {
  face: { title: "Faces in photos", line: "Ordinary photos or a webcam. The face is found and aligned for you." },
  face_crop: { title: "Cropped faces", line: "Faces that are already cut out and framed alike, sketches included." },
  hand: { title: "Hands in photos", line: "The back of a hand, from a phone or a webcam. Only its knuckles are kept." },
  knuckle: { title: "Finger knuckles", line: "A knuckle region, about twice as wide as high." },
  image: { title: "Other images", line: "Any other aligned pictures: digits, palms, parts." },
  vector: { title: "Vectors", line: "Your own features or embeddings, all of one length." },
};

/** What a gallery finds in a photo. */
export const soughtIn = ({ kind }) => (kind === "hand" ? "hand" : "face");
