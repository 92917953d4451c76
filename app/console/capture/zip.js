// The files of a zip, read only when they are asked for. Browsers can inflate, but have no reader for the format.

const END = { signature: 0x06054b50, size: 22, longestComment: 0xffff, count: 10, length: 12, start: 16 };
const ENTRY = { size: 46, flags: 8, method: 10, packed: 20, name: 28, extra: 30, comment: 32, start: 42 };
const LOCAL = { size: 30, name: 26, extra: 28 };
const [STORED, DEFLATED, ENCRYPTED, ZIP64] = [0, 8, 1, 0xffffffff];

const viewOf = async (blob) => new DataView(await blob.arrayBuffer());

/** Resolves with a map from each path to `read()`, which resolves with its file. It is empty for any other archive. */
export async function zipEntries(archive) {
  const entries = new Map();
  const tail = await viewOf(archive.slice(-END.size - END.longestComment));
  let end = tail.byteLength - END.size;
  while (end >= 0 && tail.getUint32(end, true) !== END.signature) end--;
  if (end < 0 || tail.getUint32(end + END.start, true) === ZIP64) return entries;
  const start = tail.getUint32(end + END.start, true);
  const directory = await viewOf(archive.slice(start, start + tail.getUint32(end + END.length, true)));
  for (let at = 0; at + ENTRY.size <= directory.byteLength;) {
    const entry = new DataView(directory.buffer, at);
    const short = (field) => entry.getUint16(ENTRY[field], true);
    const name = directory.buffer.slice(at + ENTRY.size, at + ENTRY.size + short("name"));
    const path = new TextDecoder().decode(name).normalize("NFC");
    const readable = [STORED, DEFLATED].includes(short("method")) && !(short("flags") & ENCRYPTED);
    if (readable && !path.endsWith("/")) entries.set(path, () => extract(archive, entry, path));
    at += ENTRY.size + short("name") + short("extra") + short("comment");
  }
  return entries;
}

async function extract(archive, entry, path) {
  const start = entry.getUint32(ENTRY.start, true);
  const local = await viewOf(archive.slice(start, start + LOCAL.size));
  const first = start + LOCAL.size + local.getUint16(LOCAL.name, true) + local.getUint16(LOCAL.extra, true);
  const packed = archive.slice(first, first + entry.getUint32(ENTRY.packed, true)).stream();
  const isStored = entry.getUint16(ENTRY.method, true) === STORED;
  const content = new Response(isStored ? packed : packed.pipeThrough(new DecompressionStream("deflate-raw")));
  return new File([await content.blob()], path.split("/").at(-1));
}
