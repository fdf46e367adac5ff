// The ways to show a thing: whole, as a row of a list, and as a list of its relatives.

import {app, get, getAddress} from './api.js'
import {chip} from './classes.js'
import {fill, h, problem, progress, singular} from './dom.js'

const keptPictures = 500
const addresses = new Map() // promises, the oldest first

export function picture(thing) {
  if (!thing.picture) return null
  const key = `${app.model.version} ${thing.id}`
  if (!addresses.has(key)) addresses.set(key, getAddress('picture', {id: thing.id}))
  if (addresses.size > keptPictures) {
    const [oldest, address] = addresses.entries().next().value
    address.then(URL.revokeObjectURL, () => {})
    addresses.delete(oldest)
  }
  const image = h('img.picture', {alt: ''}) // with a text, it would show as broken until it has loaded
  image.addEventListener('load', () => {
    image.alt = `Image ${thing.id}`
    image.classList.toggle('coarse', image.naturalWidth <= 16)
  })
  addresses.get(key)?.then(address => image.src = address, () => addresses.delete(key))
  return image
}

export function title(thing) {
  const noun = singular(thing.side === app.model.side ? app.model.noun : app.model.otherNoun)
  return h('span.title', h('span.muted', noun, ' '), h('bdi', thing.id))
}

export function verdict(thing) {
  if (thing.label) return chip(thing.label)
  return thing.prediction && chip(thing.prediction, thing.confidence)
}

// body shows a thing's image, text or cells, or is null if it has none.
export function body(thing) {
  const cells = thing.cells ?? []
  if (thing.picture) return h('.portrait', picture(thing))
  if (cells.length === 0) return null
  if (cells.length === 1) return h('p.text', {dir: 'auto'}, cells[0].text)
  return h('dl.cells', cells.map(({name, text}) =>
    h(text.length > 40 ? '.wide' : '', h('dt', h('bdi', name)), h('dd', h('bdi', text || '—')))))
}

export const nameOf = thing => thing.line || thing.id

// row is a button for one thing of a list.
export function row(thing, onclick, {score, detail} = {}) {
  return h('button.row', {onclick: () => onclick(thing)},
    picture(thing),
    h('span.words',
      h('span.line', {dir: 'auto'}, nameOf(thing)),
      detail ? h('small', detail) : thing.line && h('small', h('bdi', thing.id))),
    verdict(thing),
    score !== undefined && h('span.score', score.toFixed(2)))
}

// list shows things as rows, or as tiles if they are images.
export function list(things, onclick) {
  if (!things[0]?.picture) return h('.rows', things.map(thing => row(thing, onclick, {score: thing.score})))
  return h('.tiles', things.map(thing =>
    h('button.tile', {title: thing.id, onclick: () => onclick(thing)}, picture(thing), verdict(thing))))
}

// relatives fills a host with the reply of a route about a thing, as draw shows it, and returns that reply.
export async function relatives(host, heading, route, thing, signal, draw) {
  const show = (...children) => fill(host, h('h2', heading), children)
  if (!host.hasChildNodes()) show()
  try {
    const onProgress = job => show(progress('Getting ready…', job))
    const reply = await get(route, {id: thing.id, on: thing.side}, {signal, onProgress})
    show(reply.things.length > 0 ? draw(reply.things) : h('p.muted', 'There are none.'))
    return reply.things
  } catch (error) {
    if (!signal.aborted) show(problem(error.message))
    return []
  }
}
