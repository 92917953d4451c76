// Asking for the key.

import { Problem } from "../server/api.js";
import { keepSecret } from "../server/secret.js";
import { readKey } from "../server/workspace.js";
import { actions, checkbox, field, form, input, submitButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/states.js";
import { brand } from "./shell.js";

const SENDABLE = /^[ -~]+$/;
const WHERE_IT_IS = [
  "The server printed it when it first started. It is also in the file ",
  h("code", "admin.key"),
  " in the server’s data folder, which is ",
  h("code", "models_store"),
  " unless you chose another.",
];

export function signInPage(onSignedIn, reason) {
  async function submit(data) {
    const secret = data.get("key").trim();
    if (!SENDABLE.test(secret)) throw wrongKey();
    await readKey({ secret }).catch((error) => {
      throw error.status === 401 ? wrongKey() : error;
    });
    keepSecret(secret, { lasting: data.has("remember") });
    await onSignedIn();
  }

  const key = input("key", { type: "password", required: true, autocomplete: "current-password", placeholder: "ns_…" });
  const signIn = form(
    submit,
    h("div", h("h1", "Open the console"), h("p.muted", "Enrol faces and knuckles, and see them recognised.")),
    reason && notice("warn", null, reason),
    field("API key", key, WHERE_IT_IS),
    checkbox("remember", "Remember it in this browser"),
    actions(submitButton("Continue", { look: "primary.wide" })),
  );
  const reference = h("p.hint", "Writing a program? Read the ", h("a", { href: "docs" }, "API reference"), ".");
  return h("main.sign-in", brand(), h("div.card", signIn), reference);
}

function wrongKey() {
  const detail = "Check that you pasted all of it. If it has been revoked, ask an admin for another.";
  return new Problem({ code: "unauthorized", title: "That key does not work", detail });
}
