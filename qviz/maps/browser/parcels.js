// Unpacks what parcels.py packed. Each parcel is fetched and unpacked once, however often the map is redrawn.

const KEPT_PARCELS = 60; // those of a few maps, so that going from page to page unpacks nothing again
const unpacked = new Map();
const READERS = {
  float32: (bytes) => new Float32Array(bytes),
  uint8: (bytes) => new Uint8Array(bytes),
  uint32: (bytes) => new Uint32Array(bytes),
  json: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
};

async function unpack({ kind, base64, address }) {
  const response = address ? await fetch(address) : new Response(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const inflated = new Response(response.body.pipeThrough(new DecompressionStream("deflate")));
  return READERS[kind](await inflated.arrayBuffer());
}

function recall(parcel) {
  const content = unpacked.get(parcel.digest) ?? unpack(parcel);
  unpacked.delete(parcel.digest); // a Map keeps its order, so the first key is the least recently used
  unpacked.set(parcel.digest, content);
  if (unpacked.size > KEPT_PARCELS) unpacked.delete(unpacked.keys().next().value);
  content.catch(() => unpacked.delete(parcel.digest));
  return content;
}

/** The picture with each parcel replaced by its content. */
export async function opened(picture) {
  const open = async ([name, value]) => [name, value?.digest ? await recall(value) : value];
  return Object.fromEntries(await Promise.all(Object.entries(picture).map(open)));
}
