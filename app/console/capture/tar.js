// A folder as a POSIX tar, so that the server's import judges its layout. The blob refers to the files and reads none.

const BLOCK = 512;
const FIELDS = { name: 0, mode: 100, size: 124, time: 136, checksum: 148, type: 156, magic: 257 };
const encoder = new TextEncoder();

export function tarOf(picked, name) {
  const parts = picked.flatMap(({ path, file }) => {
    const record = pathRecord(path);
    return [
      header("x", record.length),
      record,
      padding(record.length),
      header("0", file.size),
      file,
      padding(file.size),
    ];
  });
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}

/** A pax record, which holds a path of any length in UTF-8. It starts with its own length, those digits included. */
function pathRecord(path) {
  const rest = ` path=${path}\n`;
  const bare = encoder.encode(rest).length;
  return encoder.encode(`${bare + String(bare + String(bare).length).length}${rest}`);
}

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const write = (field, text) => encoder.encodeInto(text, block.subarray(FIELDS[field]));
  write("name", "file");
  write("mode", octal(0o644, 7));
  write("size", octal(size, 11));
  write("time", octal(0, 11));
  write("checksum", " ".repeat(8));
  write("type", type);
  write("magic", "ustar\x0000");
  const sum = block.reduce((total, byte) => total + byte);
  write("checksum", `${octal(sum, 6)}\0`);
  return block;
}

const octal = (number, digits) => number.toString(8).padStart(digits, "0");
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
