// Draws dots straight into pixels. That needs no GPU, and is many times faster than a canvas path for each.

const probe = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true})

// pixelOf returns a CSS colour as ImageData holds it.
export function pixelOf(colour) {
  probe.fillStyle = colour
  probe.fillRect(0, 0, 1, 1)
  return new Int32Array(probe.getImageData(0, 0, 1, 1).data.buffer)[0]
}

// A Stamp is a disc with a soft edge, for an image of a given width: each pixel's offset, and its opacity out of 256.
export class Stamp {
  constructor(radius, opacity, width) {
    const offsets = [], opacities = []
    this.reach = Math.ceil(radius - 0.5)
    for (let y = -this.reach; y <= this.reach; y++) {
      for (let x = -this.reach; x <= this.reach; x++) {
        const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y))
        if (cover < 0.1) continue
        offsets.push(y * width + x)
        opacities.push(256 * opacity * cover)
      }
    }
    this.offsets = Int32Array.from(offsets)
    this.opacities = Int32Array.from(opacities)
  }
}

// stampAll draws the first count of some dots, {x, y, pixel}, each at scale·(x, y) + (left, top).
export function stampAll(image, {x, y, pixel}, count, {offsets, opacities, reach}, scale, left, top) {
  const pixels = new Int32Array(image.data.buffer)
  const {width, height} = image
  for (let i = 0; i < count; i++) {
    const column = x[i] * scale + left, row = y[i] * scale + top
    if (column < reach || row < reach || column >= width - reach || row >= height - reach) continue
    const centre = (row | 0) * width + (column | 0)
    // Red and blue are 16 bits apart, so one product blends both.
    const redBlue = pixel[i] & 0xff00ff, green = pixel[i] & 0xff00
    for (let k = 0; k < offsets.length; k++) {
      const at = centre + offsets[k], over = opacities[k], under = 256 - over, old = pixels[at]
      pixels[at] = 0xff000000 |
        ((Math.imul(redBlue, over) + Math.imul(old & 0xff00ff, under)) >>> 8 & 0xff00ff) |
        ((Math.imul(green, over) + Math.imul(old & 0xff00, under)) >>> 8 & 0xff00)
    }
  }
}

// scattered lists 0 to n − 1 in an order unrelated to their own, so that no class is drawn wholly over another,
// and the start of the list is a fair sample.
export function scattered(n) {
  const order = Uint32Array.from({length: n}, (_, i) => i)
  for (let i = n - 1, state = 1; i > 0; i--) {
    state = Math.imul(state, 1664525) + 1013904223 >>> 0
    const j = Math.floor(state / 2 ** 32 * (i + 1))
    ;[order[i], order[j]] = [order[j], order[i]]
  }
  return order
}

// hearts returns, for each of the first groups, the middle of the square that holds most of its points, and as `at`
// the point of the group that is nearest to that.
export function hearts(x, y, of, groups) {
  const side = 9, squares = side * side
  const sums = Array.from({length: groups * squares}, () => ({n: 0, x: 0, y: 0}))
  const place = value => Math.min(side - 1, Math.floor(value * side))
  of.forEach((group, i) => {
    if (group < 0 || group >= groups) return
    const sum = sums[group * squares + place(y[i]) * side + place(x[i])]
    sum.n++
    sum.x += x[i]
    sum.y += y[i]
  })
  const found = Array.from({length: groups}, (_, group) => {
    const best = sums.slice(group * squares, (group + 1) * squares).reduce((a, b) => b.n > a.n ? b : a)
    return best.n > 0 && {x: best.x / best.n, y: best.y / best.n, distance: Infinity}
  })
  of.forEach((group, at) => {
    const heart = found[group], distance = heart && Math.hypot(x[at] - heart.x, y[at] - heart.y)
    if (heart && distance < heart.distance) Object.assign(heart, {at, distance})
  })
  return found
}
