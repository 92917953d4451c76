// Takes a host, a port and a key, calls each function of CompreFace's JavaScript SDK, and prints the answers.
import { readFileSync } from "node:fs";
import { CompreFace } from "@exadel/compreface-js-sdk";

const [host, port, key] = process.argv.slice(2);
const server = new CompreFace(host, port);
const recognition = server.initFaceRecognitionService(key);
// Each of these objects changes its own address when it is used, so each call gets a new one.
const faces = () => recognition.getFaceCollection();
const subjects = () => recognition.getSubjects();
const added = [
  await faces().add("./ann.jpg", "ann", { det_prob_threshold: 0.8 }),
  await faces().add(readFileSync("bob.jpg").toString("base64"), "bob"),
];
const options = { prediction_count: 2, face_plugins: "age,landmarks", status: true };
const answers = {
  added,
  listed: await faces().list(),
  recognized: await recognition.recognize("./probe.jpg", options),
  verified: await faces().verify("./probe.jpg", added[0].image_id, { det_prob_threshold: 0.8, status: true }),
  compared: await server.initFaceVerificationService(key).verify("./ann.jpg", "./probe.jpg", {}),
  detected: await server.initFaceDetectionService(key).detect("./probe.jpg", {}),
  changed: [
    ...(await faces().delete_multiple_images([added[1].image_id])),
    await faces().delete_all_subject("ann"),
    await subjects().add("cy"),
    await subjects().rename("cy", "di"),
  ],
  subjects: await subjects().list(),
  emptied: [await subjects().delete("di"), await subjects().deleteAll()],
};
console.log(JSON.stringify(answers));
