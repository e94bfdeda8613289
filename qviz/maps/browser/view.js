// Which part of the map is on screen, and which points lie there. A point is known by its rank: see picture.py.

export const [ABSENT, GHOST, DIM, FULL] = [0, 1, 2, 3]; // tones: not drawn, filtered out, not lit, and all else
const EDGE = 36; // pixels kept free around what is fitted into view, so that no dot lies under the tools
const REACH = 7; // pixels from the pointer within which a point is under it
const LIT_REACH = 14; // a lit point is easier to hit, and wins over an unlit one that is nearer

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const hasBit = (bits, rank) => (bits[rank >> 3] >> (rank & 7)) & 1;

/** The centre (x, y), and `scale` pixels for each unit of the map. */
export class View {
  constructor(x, y, scale, width, height) {
    Object.assign(this, { x, y, scale, width, height });
  }

  /** The closest view that holds the bounds, leaving `inset` pixels on the left to a legend. */
  static around([left, right, bottom, top], width, height, inset = 0) {
    const room = (pixels) => Math.max(pixels - 2 * EDGE, 1);
    const scale = Math.min(room(width - inset) / (right - left), room(height) / (top - bottom));
    return new View((left + right) / 2 - inset / 2 / scale, (bottom + top) / 2, scale, width, height);
  }

  with(changes) {
    return Object.assign(new View(), this, changes);
  }

  toScreen(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (this.y - y) * this.scale + this.height / 2];
  }

  toMap(across, down) {
    return [this.x + (across - this.width / 2) / this.scale, this.y - (down - this.height / 2) / this.scale];
  }

  get bounds() {
    const [[left, top], [right, bottom]] = [this.toMap(0, 0), this.toMap(this.width, this.height)];
    return [left, right, bottom, top];
  }

  holds([left, right, bottom, top]) {
    const own = this.bounds;
    return own[0] <= left && right <= own[1] && own[2] <= bottom && top <= own[3];
  }
}

/** Each point's tone. `pointed` is a name or a line of the legend, whose points then stand out alone. */
export function tonesOf(picture, pointed) {
  const { x, drawn, lit, kept } = picture;
  const members = pointed && picture[pointed.among];
  const tones = new Uint8Array(x.length);
  for (let rank = 0; rank < x.length; rank++) {
    const isLit = lit && hasBit(lit, rank);
    if (rank >= drawn && !isLit) continue;
    if (kept && !hasBit(kept, rank)) tones[rank] = GHOST;
    else if (members) tones[rank] = members[rank] === pointed.code ? FULL : DIM;
    else tones[rank] = isLit || !lit ? FULL : DIM;
  }
  return tones;
}

/** The ranks of the points within `margin` pixels of the view: the full ones first, and the best known of each. */
export function inView({ x, y }, tones, view, margin = 0) {
  const [across, down] = [view.width, view.height].map((pixels) => (pixels / 2 + margin) / view.scale);
  const ranks = new Uint32Array(x.length);
  let count = 0;
  for (const tone of [FULL, DIM, GHOST]) {
    for (let rank = 0; rank < x.length; rank++) {
      if (tones[rank] !== tone) continue;
      if (Math.abs(x[rank] - view.x) <= across && Math.abs(y[rank] - view.y) <= down) ranks[count++] = rank;
    }
  }
  return ranks.subarray(0, count);
}

/** The rank of the point at a place on screen, if there is one. What the filter leaves out cannot be hit. */
export function pointAt({ picture, tones, ranks, view }, across, down, reach = REACH) {
  const { x, y, lit } = picture;
  const [wantedX, wantedY] = view.toMap(across, down);
  const nearest = (pixels, allowed) => {
    let [best, least] = [undefined, (pixels / view.scale) ** 2];
    for (const rank of ranks) {
      const apart = (x[rank] - wantedX) ** 2 + (y[rank] - wantedY) ** 2;
      if (apart < least && tones[rank] > GHOST && allowed(rank)) [best, least] = [rank, apart];
    }
    return best;
  };
  const hit = lit ? nearest(Math.max(reach, LIT_REACH), (rank) => hasBit(lit, rank)) : undefined;
  return hit ?? nearest(reach, () => true);
}
