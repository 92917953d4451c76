// What a kiosk asks the server. Nothing is repeated here: a late answer is of no use to somebody at a door.

const PATIENCE_MS = 5000;
const FIRST_ANSWER_MS = 15000; // A gallery with no model trains one when it is first asked.
const SHUT_OUT = [401, 403, 404]; // The key or the gallery has gone.

/** A request that failed. `code` is the server's, or "unreachable". */
export class Failure extends Error {
  constructor(code, detail, status) {
    super(detail);
    this.code = code;
    this.status = status;
  }
}

export class Server {
  #settings;
  #gallery;

  constructor(settings) {
    this.#settings = settings;
    this.#gallery = `galleries/${encodeURIComponent(settings.gallery)}`;
  }

  networks() {
    return this.#send("networks");
  }

  /** A server that cannot note it, as with a full disk, may still recognise, and the door must not stop for that. */
  async heartbeat(online) {
    const body = new Blob([JSON.stringify({ name: this.#settings.source, online })], { type: "application/json" });
    await this.#send(`${this.#gallery}/sources`, body).catch((error) => {
      if (error.code === "unreachable" || SHUT_OUT.includes(error.status)) throw error;
    });
  }

  /** The two most prominent faces or hands. It names nobody, and nothing is stored. */
  async find(frame) {
    const { kind, liveness } = this.#settings;
    const { results } = await this.#send("detect", frame, { kind, liveness, max_faces: 2 });
    return results.filter((result) => result.box);
  }

  /** Whether two frames show one person. It names nobody either. */
  async same(first, second) {
    return (await this.#send("compare", files([first, second]), { kind: this.#settings.kind })).match;
  }

  /** The one question of a visit. */
  async identify(frames, direction) {
    const { source, liveness } = this.#settings;
    const query = { combine: true, top_k: 1, source, liveness, ...(direction && { direction }) };
    return (await this.#send(`${this.#gallery}/classify`, files(frames), query, FIRST_ANSWER_MS)).results[0];
  }

  async #send(address, body, query = {}, patience = PATIENCE_MS) {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), patience);
    const headers = { Authorization: `Bearer ${this.#settings.key}` };
    let response, answer;
    try {
      const request = { method: body ? "POST" : "GET", headers, body, signal: giveUp.signal };
      response = await fetch(`v1/${address}?${new URLSearchParams(query)}`, request);
      answer = JSON.parse((await response.text()) || "null");
    } catch {
      throw new Failure("unreachable");
    } finally {
      clearTimeout(timer);
    }
    if (!response.ok) throw new Failure(answer?.code ?? "unreachable", answer?.detail, response.status);
    return answer;
  }
}

function files(frames) {
  const form = new FormData();
  for (const frame of frames) form.append("files", new Blob([frame]), "frame.jpg");
  return form;
}
