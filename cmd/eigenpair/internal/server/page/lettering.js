// What is written on one frame of the map. Whatever would cover something earlier is left out.

function shorten(text, most) {
  const letters = [...text]
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : text
}

const isLoaded = image => image?.naturalWidth > 0

export class Lettering {
  #taken = []

  // style returns the value of one of the map's CSS properties.
  constructor(context, width, style) {
    Object.assign(this, {context, width, isNarrow: width < 500})
    Object.assign(this, {ink: style('--ink'), card: style('--card'), paper: style('--paper')})
    this.font = style('font-family')
    context.textBaseline = 'middle'
  }

  // take reserves a box, and reports whether it was free.
  #take(left, top, width, height) {
    const right = left + width + 2, bottom = top + height + 2
    const overlaps = other => left < other.right && other.left < right && top < other.bottom && other.top < bottom
    return !this.#taken.some(overlaps) && this.#taken.push({left, top, right, bottom})
  }

  keepClear(x, y) { this.#take(x - 10, y - 10, 18, 18) }

  // name draws that of a group above its heart, or else below, with the image of a member if there is one.
  name(x, y, {name, colour}, image) {
    const {context} = this, text = shorten(name, this.isNarrow ? 16 : 26)
    if (x < 0 || x > this.width) return
    context.font = `600 12.5px ${this.font}`
    const side = !isLoaded(image) ? 0 : this.isNarrow ? 20 : 30
    const width = context.measureText(text).width + side + 18, height = Math.max(22, side + 6)
    const left = Math.max(4, Math.min(x - width / 2, this.width - width - 4))
    const top = [y - height - 10, y + 18].find(top => this.#take(left, top, width, height))
    if (top === undefined) return
    context.beginPath()
    context.roundRect(left, top, width, height, side ? 7 : height / 2)
    Object.assign(context, {fillStyle: this.card, strokeStyle: colour, lineWidth: 1.5})
    context.fill()
    context.stroke()
    if (side) context.drawImage(image, left + 3, top + 3, side, side)
    context.fillStyle = this.ink
    context.fillText(text, left + side + 9, top + height / 2 + 0.5)
  }

  // tag draws a thing's image, or the start of its text, to the right of its dot.
  tag(x, y, radius, {text, image}) {
    const {context} = this, left = x + radius + 3, side = 32
    if (isLoaded(image) && this.#take(left, y - side / 2, side, side)) {
      context.drawImage(image, left, y - side / 2, side, side)
    }
    if (image || !text) return
    const start = shorten(text, 24)
    Object.assign(context, {font: `11.5px ${this.font}`, fillStyle: this.ink, strokeStyle: this.paper, lineWidth: 3})
    if (!this.#take(x - radius, y - 6, context.measureText(start).width + 2 * radius + 3, 12)) return
    context.strokeText(start, left, y)
    context.fillText(start, left, y)
  }
}
