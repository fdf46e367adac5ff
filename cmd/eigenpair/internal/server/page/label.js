// The screen Label: one suggested thing at a time, beside how well the classifier does.

import {app, change, latest} from './api.js'
import {chip} from './classes.js'
import {curve} from './curve.js'
import {$, commandLine, counted, empty, h, paint, percent, problem, singular, waiting} from './dom.js'
import {Pad, subject} from './pad.js'
import {list, relatives, row} from './things.js'

const screen = $('#label')
const pad = new Pad($('.stage', screen), answer)
const forContext = latest()
const history = [] // of {thing, route, body}: the changes that take this page's own back

let current // the thing on the stage. It stays there until it is answered, whatever the server suggests meanwhile.
let reviewing = false
let contextOf

// labelThis puts any thing on the stage.
export function labelThis(thing) {
  if (app.saving) return
  current = thing
  location.hash = 'label'
  draw()
}

function act(route, body, undoing) {
  const thing = current
  return change(route, {id: thing.id, ...body}, () => {
    history.push({thing, route, body: {id: thing.id, ...undoing}})
    current = null
  }, () => current = null)
}

function answer(name) {
  if (!current) return false
  const was = current.label ?? ''
  return name === was ? keep() : act('label', {class: name, was}, {class: was, was: name})
}

const keep = () => act('keep', {}, {undo: true})
const skip = () => act('skip', {}, {undo: true})

function undo() {
  const {thing, route, body} = history.at(-1)
  change(route, body, () => {
    history.pop()
    current = thing
  }, () => history.pop())
}

function review() {
  if (app.saving) return
  reviewing = !reviewing
  current = null
  draw()
}

// withoutDesk is what Label and Promise show on a server that keeps no labels.
export function withoutDesk() {
  return empty('Labels need a file to be kept in',
    h('p', 'Start the server again with one. It is made if it does not exist, and probe reads it.'),
    commandLine(`eigenpair serve ${app.model.file} --labels labels.csv`))
}

function instead({promise}) {
  if (!promise) return null
  const state = promise.revealed ? 'Your promise is about the classifier as it stands' : 'A check sample is open'
  return empty('These labels are frozen',
    h('p', `${state}, and a new label would change what it judges. To label more, end it on the Promise screen.`),
    h('a.button.primary', {href: '#promise'}, 'Go to Promise'))
}

function drawStage(desk) {
  reviewing &&= desk.suspects.length > 0 || Boolean(current)
  current ??= reviewing ? desk.suspects[0] : desk.next
  const thing = current, {noun} = app.model
  paint($('.subject', screen), [thing, !thing && [desk.busy, desk.problem]], () => {
    if (thing?.suggested) return subject(thing, h('span.remark.warning', 'Is ', chip(thing.label), ' right?'))
    if (thing) return subject(thing, thing.label && h('span.remark', 'Labelled ', chip(thing.label)))
    if (desk.busy) return h('.content', waiting(`Choosing the ${noun} that would teach most…`))
    if (desk.problem) return h('.content', problem(desk.problem))
    return h('.content', h('p.text', `No ${singular(noun)} is left that would teach more.`))
  })
  pad.draw(desk.classes, thing, [
    {key: 'ArrowLeft', sign: '←', name: 'Undo', run: history.length > 0 && undo},
    {key: 'ArrowRight', sign: '→', name: thing?.label ? 'Keep' : 'Skip', run: thing && (thing.label ? keep : skip)},
  ])
  const context = $('.context', screen)
  context.hidden = !thing
  if (!thing || (contextOf?.thing === thing && contextOf.predicts === desk.predicts)) return
  contextOf = {thing, predicts: desk.predicts}
  forContext(signal => relatives(context, 'Most alike', 'neighbors', thing, signal,
    things => list(things.slice(0, thing.picture ? 8 : 5), labelThis)))
}

function learning({labelled, curve: points, problem: fault, predicts}) {
  const {noun} = app.model, heading = h('h2', labelled === 0 && !fault ? 'To start' : 'Accuracy')
  if (fault) return [heading, problem(fault)]
  if (points.length === 0 || !predicts) {
    return [heading, h('p.muted', labelled === 0 ?
      `Type a class for this ${singular(noun)} and press Enter. From then on that class has a key.` :
      'Once two classes have a few labels each, a classifier is fitted, and its accuracy is drawn here.')]
  }
  return [
    heading,
    curve(points, [
      {key: 'estimate', name: 'The unlabelled ones, by its confidence'},
      {key: 'heldOut', name: 'Your labels, each held out in turn'},
      {key: 'baseline', name: 'Always the commonest of your labels'},
    ]),
    h('p.muted', `These are estimates: the ${noun} that you are shown are the hard ones. `,
      h('a', {href: '#promise'}, 'Promise'), ' gives a figure to rely on.'),
  ]
}

function suspects(things) {
  return [
    h('header', h('h2', `${counted(things.length, 'labels')} to look at again`),
      h('button', {onclick: review}, h('kbd', '!'), reviewing ? 'Stop' : 'Review')),
    h('.rows', things.slice(0, 3).map(thing => row(thing, labelThis,
      {detail: ['looks like ', h('bdi', thing.suggested), `; its label gets ${percent(1 - thing.score)}`]}))),
  ]
}

export function draw() {
  const {desk} = app, isOpen = Boolean(desk && !desk.promise)
  paint($('.instead', screen), [!desk, desk?.promise?.revealed], () => desk ? instead(desk) : withoutDesk())
  $('.desk', screen).hidden = !isOpen
  if (!isOpen) {
    current = null
    history.length = 0
    return
  }
  drawStage(desk)
  paint($('.learning', screen), [desk.labelled > 0, desk.curve, desk.problem, desk.predicts], () => learning(desk))
  paint($('.suspects', screen), [desk.suspects, reviewing], () => desk.suspects.length > 0 && suspects(desk.suspects))
  paint($('.recent', screen), desk.recent, () =>
    desk.recent.length > 0 && [h('h2', 'Latest labels'), list(desk.recent, labelThis)])
}

export function press(key) {
  if (!app.desk || app.desk.promise) return false
  if (key !== '!') return pad.press(key)
  review()
  return true
}
