// The map: a dot for each thing, which pans and zooms by mouse, touch and keyboard.

import {Stamp, hearts, pixelOf, scattered, stampAll} from './dots.js'
import {Lettering} from './lettering.js'

const mostWhileMoving = 150_000 // dots in a frame; the rest are drawn when the map comes to rest
const mostNames = 30
const pixelsPerTag = 2500 // points get their tags once each in sight has this much of the screen
const clamp = (value, low, high) => Math.min(high, Math.max(low, value))

export class ThingMap {
  #view = {x: 0.5, y: 0.5, zoom: 1} // the point at the centre
  #layers = [] // faint dots, and then strong ones
  #names = []
  #tags = new Map() // what is written or shown beside a point
  #chosen = -1
  #linked = []
  #pointers = new Map()
  #travel = 0 // of the pointers since they went down
  #frame = 0
  #rest = 0
  #flight = 0

  // The callbacks get a thing's position among the points, or −1 for none.
  // describe takes a list of positions, and promises {at, text, image} of each.
  constructor(canvas, {onPick, onHover, describe}) {
    Object.assign(this, {canvas, onPick, onHover, describe, context: canvas.getContext('2d', {alpha: false})})
    new ResizeObserver(() => this.#resize()).observe(canvas)
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.colour(this.colouring))
    canvas.addEventListener('wheel', event => this.#wheel(event), {passive: false})
    canvas.addEventListener('pointerdown', event => this.#press(event))
    canvas.addEventListener('pointermove', event => this.#move(event))
    canvas.addEventListener('pointerup', event => this.#release(event))
    canvas.addEventListener('pointercancel', event => this.#pointers.delete(event.pointerId))
    canvas.addEventListener('pointerleave', () => onHover(-1))
    canvas.addEventListener('keydown', event => this.#key(event))
  }

  // place takes points in the unit square, or null.
  place(points) {
    this.x = Float32Array.from(points?.x ?? [])
    this.y = Float32Array.from(points?.y ?? [], y => 1 - y)
    this.#tags = new Map()
    this.order = scattered(this.x.length)
    const span = values => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [1, 0])
    const [left, right] = span(this.x), [top, bottom] = span(this.y)
    this.home = {x: (left + right) / 2, y: (top + bottom) / 2, zoom: 1}
    this.extent = {x: Math.max(0.05, right - left), y: Math.max(0.05, bottom - top)}
    this.#view = {...this.home}
    this.colour(this.colouring)
  }

  // colour takes {of, groups, only}: each point's group or −1, the groups' names and colours, and one to single out.
  colour(colouring) {
    this.colouring = colouring
    if (!this.x) return
    const {of, groups, only = -1} = colouring?.of.length === this.x.length ? colouring : {of: [], groups: []}
    const isStrong = i => of[i] >= 0 && (only < 0 || of[i] === only)
    const pixels = groups.map(group => pixelOf(group.colour)), faint = pixelOf(this.#style('--faint'))
    const layer = (members, pixelAt) => ({
      x: Float32Array.from(members, i => this.x[i]),
      y: Float32Array.from(members, i => this.y[i]),
      pixel: Int32Array.from(members, pixelAt),
    })
    this.#layers = [
      layer(this.order.filter(i => !isStrong(i)), () => faint),
      layer(this.order.filter(isStrong), i => pixels[of[i]]),
    ]
    this.#names = hearts(this.x, this.y, of, Math.min(groups.length, mostNames))
      .map((heart, group) => heart && (only < 0 || only === group) && {...heart, ...groups[group]})
      .filter(Boolean)
    this.#fetchTags(this.#names.map(name => name.at))
    this.#redraw()
  }

  // mark rings one point, or −1, and some that are linked to it. It brings them into sight.
  mark(chosen, linked = []) {
    this.#chosen = chosen
    this.#linked = linked
    const first = chosen >= 0 ? chosen : linked[0]
    if (first < this.x?.length) {
      const [x, y] = this.screenOf(first)
      const isSeen = x > 0 && x < this.width && y > 0 && y < this.height
      if (!isSeen) this.#fly({...this.#view, x: this.x[first], y: this.y[first]})
    }
    this.#redraw()
  }

  // zoomBy closes in on the chosen point, if there is one. A factor of 0 shows the whole map.
  zoomBy(factor) {
    if (!this.home) return
    const centre = factor > 1 && this.#chosen >= 0 ? {x: this.x[this.#chosen], y: this.y[this.#chosen]} : this.#view
    this.#fly(factor ? {...centre, zoom: this.#allowed(this.#view.zoom * factor)} : this.home)
  }

  screenOf(i) { return this.#toScreen(this.x[i], this.y[i]) }

  #allowed(zoom) { return clamp(zoom, 0.5, 2000) }

  #style(name) { return getComputedStyle(this.canvas).getPropertyValue(name) }

  get #scale() {
    return this.#view.zoom * Math.min((this.width - 48) / this.extent.x, (this.height - 112) / this.extent.y)
  }

  #toScreen(x, y) {
    return [(x - this.#view.x) * this.#scale + this.width / 2, (y - this.#view.y) * this.#scale + this.height / 2]
  }

  #resize() {
    this.width = this.canvas.clientWidth
    this.height = this.canvas.clientHeight
    if (this.width === 0 || this.height === 0) return
    this.ratio = Math.min(devicePixelRatio, 2)
    this.canvas.width = Math.round(this.width * this.ratio)
    this.canvas.height = Math.round(this.height * this.ratio)
    this.image = new ImageData(this.canvas.width, this.canvas.height)
    this.draw()
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0
      this.draw(mostWhileMoving)
    })
    clearTimeout(this.#rest)
    this.#rest = setTimeout(() => {
      if (this.x?.length > mostWhileMoving) this.draw()
      this.#fetchTags(this.#fewInSight())
    }, 200)
  }

  // fewInSight returns the points that can be seen, or none if they are too many to tag.
  #fewInSight() {
    if (!this.x?.length || !this.width) return []
    const most = Math.min(400, this.width * this.height / pixelsPerTag), seen = []
    const across = this.width / 2 / this.#scale, down = this.height / 2 / this.#scale, {x, y} = this.#view
    for (const i of this.order) {
      if (Math.abs(this.x[i] - x) < across && Math.abs(this.y[i] - y) < down && seen.push(i) > most) return []
    }
    return seen
  }

  async #fetchTags(points) {
    const tags = this.#tags, fresh = points.filter(at => !tags.has(at))
    if (fresh.length === 0) return
    for (const at of fresh) tags.set(at, {})
    for (const tag of await this.describe(fresh)) {
      tags.set(tag.at, tag)
      tag.image?.addEventListener('load', () => this.#redraw())
    }
    this.#redraw()
  }

  draw(most = Infinity) {
    if (!this.image || !this.width) return
    const {context, image, ratio} = this, n = this.x?.length ?? 0
    new Int32Array(image.data.buffer).fill(pixelOf(this.#style('--paper')))
    if (n > 0) {
      const spacing = Math.sqrt(this.width * this.height / n)
      this.radius = clamp(0.14 * spacing * this.#view.zoom ** 0.5, 0.9, 6)
      const [left, top] = this.#toScreen(0, 0)
      this.#layers.forEach((layer, isStrong) => {
        const isScarce = isStrong && layer.x.length < Math.min(n / 8, 2000) // as labels are
        const radius = isScarce ? Math.max(3.5, 1.3 * this.radius) : this.radius
        const stamp = new Stamp(radius * ratio, isScarce ? 1 : 0.8, image.width)
        const count = isScarce ? layer.x.length : Math.ceil(layer.x.length * Math.min(1, most / n))
        stampAll(image, layer, count, stamp, this.#scale * ratio, left * ratio, top * ratio)
      })
    }
    context.putImageData(image, 0, 0)
    if (n === 0) return
    context.setTransform(ratio, 0, 0, ratio, 0, 0)
    const lettering = new Lettering(context, this.width, name => this.#style(name))
    if (this.#chosen >= 0) lettering.keepClear(...this.screenOf(this.#chosen))
    for (const group of this.#names) {
      lettering.name(...this.#toScreen(group.x, group.y), group, this.#tags.get(group.at)?.image)
    }
    for (const at of this.#fewInSight()) lettering.tag(...this.screenOf(at), this.radius, this.#tags.get(at) ?? {})
    this.#drawMarks()
  }

  #drawMarks() {
    const {context} = this, ink = this.#style('--ink')
    const ring = (i, radius, width, colour) => {
      context.beginPath()
      context.arc(...this.screenOf(i), radius, 0, 2 * Math.PI)
      Object.assign(context, {lineWidth: width, strokeStyle: colour}).stroke()
    }
    for (const i of this.#linked) ring(i, Math.max(4, this.radius + 1), 1.5, ink)
    if (this.#chosen < 0) return
    context.beginPath()
    for (const i of this.#linked) {
      context.moveTo(...this.screenOf(this.#chosen))
      context.lineTo(...this.screenOf(i))
    }
    Object.assign(context, {lineWidth: 1, strokeStyle: ink, globalAlpha: 0.35}).stroke()
    context.globalAlpha = 1
    ring(this.#chosen, this.radius + 5, 6, this.#style('--card'))
    ring(this.#chosen, this.radius + 5, 3, ink)
  }

  #fly(to) {
    const from = this.#view, start = performance.now(), flight = ++this.#flight
    const duration = matchMedia('(prefers-reduced-motion: reduce)').matches ? 1 : 250
    const step = () => {
      if (flight !== this.#flight) return
      const t = 1 - (1 - Math.min(1, (performance.now() - start) / duration)) ** 3
      this.#view = {
        x: from.x + t * (to.x - from.x),
        y: from.y + t * (to.y - from.y),
        zoom: from.zoom * (to.zoom / from.zoom) ** t,
      }
      this.#redraw()
      if (t < 1) requestAnimationFrame(step)
    }
    step()
  }

  // shift moves the map by some pixels, and zooms it about a point of the screen.
  #shift(right, down, factor = 1, [x, y] = [0, 0]) {
    if (!this.x?.length) return
    this.#flight++
    const before = this.#scale, view = this.#view
    view.zoom = this.#allowed(view.zoom * factor)
    const pull = 1 / before - 1 / this.#scale
    view.x = clamp(view.x + (x - this.width / 2) * pull - right / before, 0, 1)
    view.y = clamp(view.y + (y - this.height / 2) * pull - down / before, 0, 1)
    this.onHover(-1)
    this.#redraw()
  }

  // nearest returns the point within some pixels of an event, or −1.
  #nearest({offsetX, offsetY}, reach) {
    if (!this.x?.length) return -1
    const scale = this.#scale, [left, top] = this.#toScreen(0, 0)
    const x = (offsetX - left) / scale, y = (offsetY - top) / scale
    let best = -1, least = (reach / scale) ** 2
    for (let i = 0; i < this.x.length; i++) {
      const square = (this.x[i] - x) ** 2 + (this.y[i] - y) ** 2
      if (square < least) [best, least] = [i, square]
    }
    return best
  }

  #wheel(event) {
    event.preventDefault()
    const perUnit = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002 // a trackpad's pinch comes with Ctrl
    this.#shift(0, 0, Math.exp(-event.deltaY * perUnit), [event.offsetX, event.offsetY])
  }

  #press(event) {
    if (event.button !== 0) return
    this.canvas.setPointerCapture(event.pointerId)
    if (this.#pointers.size === 0) this.#travel = 0
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY])
  }

  #move(event) {
    const from = this.#pointers.get(event.pointerId), to = [event.offsetX, event.offsetY]
    if (!from) return this.onHover(this.#nearest(event, 12))
    const other = [...this.#pointers.values()].find(pointer => pointer !== from)
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1])
    this.#pointers.set(event.pointerId, to)
    this.#travel += apart(from, to)
    if (other) this.#shift(0, 0, (apart(to, other) + 1) / (apart(from, other) + 1), other)
    else this.#shift(to[0] - from[0], to[1] - from[1])
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId) || this.#travel > 5) return
    this.onPick(this.#nearest(event, event.pointerType === 'touch' ? 24 : 12))
  }

  #key(event) {
    const pan = {ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60]}[event.key]
    const zoom = {'+': 2, '=': 2, '-': 0.5, '0': 0}[event.key]
    if (event.ctrlKey || event.metaKey || event.altKey || (!pan && zoom === undefined)) return
    event.preventDefault()
    if (pan) this.#shift(...pan)
    else this.zoomBy(zoom)
  }
}
