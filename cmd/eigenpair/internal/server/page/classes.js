// Each class's colour and key. A class keeps both for as long as the page is open.

import {h, percent} from './dom.js'

const palette = [
  '#4361d8', '#f0a01e', '#e5484d', '#17a398', '#8e4ec6', '#5bb031', '#ec6cb9', '#45b5ee', '#a06a3f', '#b3b317',
]

// colourAt goes on past the palette by the golden angle.
export function colourAt(index) {
  return palette[index] ?? `hsl(${Math.round(index * 137.5) % 360} 58% ${index % 2 ? 44 : 62}%)`
}

const spareKeys = [...'1234567890abcdefghijklmnopqrstuvwxyz']
const known = new Map()

// learn gives each new class the first free character of its name, or else any free key.
// Names of one character choose first.
export function learn(names) {
  const fresh = names.filter(name => !known.has(name))
  for (const name of fresh) known.set(name, {colour: colourAt(known.size)})
  for (const name of fresh.sort((a, b) => (a.length > 1) - (b.length > 1))) {
    const isFree = key => spareKeys.includes(key) && classOfKey(key) === undefined
    known.get(name).key = [...name.toLowerCase(), ...spareKeys].find(isFree)
  }
}

export function classOfKey(key) {
  for (const [name, look] of known) if (look.key === key) return name
}

export const keyOf = name => known.get(name)?.key

export function colourOf(name) {
  learn([name])
  return known.get(name).colour
}

export const byName = new Intl.Collator('en', {numeric: true}).compare

export const dot = colour => h('i.dot', {style: {background: colour}})

// chip shows a label or, with a confidence, a prediction.
export function chip(name, confidence) {
  const isGuess = confidence !== undefined
  return h(isGuess ? 'span.chip.guess' : 'span.chip', {title: isGuess ? 'Predicted' : 'Labelled'},
    dot(colourOf(name)), h('bdi', name), isGuess && h('small', percent(confidence)))
}
