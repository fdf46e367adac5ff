// The screen Promise: choose an error, label a check sample without seeing predictions, and download what is accepted.

import {app, change, getAddress, update} from './api.js'
import {byName, chip} from './classes.js'
import {
  $, commandLine, count, counted, empty, exactPercent, h, meter, paint, percent, problem, sentence, waiting,
} from './dom.js'
import {withoutDesk} from './label.js'
import {Pad, subject} from './pad.js'

const screen = $('#promise'), stage = $('.stage', screen)
const pad = new Pad(stage, answer)
const answered = [] // of {id, was}, for undo
const risks = [0.01, 0.02, 0.05, 0.1, 0.2]
const confidence = 0.95

let postponed = [] // ids that were skipped, the latest last. Every one must be answered in the end.
let returnedTo // the id that undo brought back

function upNext({waiting: things}) {
  const rank = thing => thing.id === returnedTo ? -2 : postponed.indexOf(thing.id)
  return things.toSorted((a, b) => rank(a) - rank(b))[0]
}

function answer(name) {
  const {id} = upNext(app.desk.promise)
  return change('check', {id, class: name}, () => answered.push({id, was: name}))
}

function undo() {
  change('check', {...answered.at(-1), class: ''}, () => returnedTo = answered.pop().id, () => answered.pop())
}

function postpone() {
  if (app.saving) return
  const {id} = upNext(app.desk.promise)
  postponed = [...postponed.filter(other => other !== id), id]
  returnedTo = null
  draw()
}

// claim words what is promised of the accepted predictions.
function claim({maxError, minRecall, positive}, whose) {
  if (minRecall) return [`${whose} hold at least ${exactPercent(minRecall)} of all that are `, chip(positive)]
  return [`at most ${exactPercent(maxError)} of ${whose} are `, positive ? ['not ', chip(positive)] : 'wrong']
}

// choice is the form of the first step.
function choice(desk) {
  const {noun} = app.model, unlabelled = app.model.count - desk.labelled
  const classes = desk.classes.filter(({size}) => size > 0).map(({name}) => name).sort(byName)
  const goal = h('select', {name: 'goal'},
    h('option', {value: 'all'}, 'Accept predictions of every class'),
    h('option', {value: 'precision'}, 'Accept only those of one class (precision)'),
    h('option', {value: 'recall'}, 'Find nearly all of one class (recall)'))
  const positive = h('select', {ariaLabel: 'Class'}, classes.map(value => h('option', {value}, value)))
  const size = h('input', {type: 'number', name: 'size', min: 1, max: Math.min(unlabelled, 100_000), required: true})
  const legend = h('legend'), advice = h('p.muted'), summary = h('p.claim')
  const form = h('form.card.choice',
    h('h1', 'How wrong may the accepted labels be?'),
    h('fieldset', legend, h('.segments', risks.map(value =>
      h('label', h('input', {type: 'radio', name: 'risk', value, checked: value === 0.05}), exactPercent(value))))),
    h('label.field', 'Goal', h('.entry', goal, positive)),
    h('label.field', `Size of the check sample, drawn at random from ${counted(unlabelled, `unlabelled ${noun}`)}`,
      size),
    advice, summary,
    h('button.primary', 'Draw the sample', h('kbd', 'Enter')),
    h('p.muted', `Your ${counted(desk.labelled, 'labels')} are then frozen, and the error cannot be changed: `,
      'a sample is good for one look.'))
  const terms = () => {
    const risk = Number(form.elements.risk.value)
    const limit = goal.value === 'recall' ? {minRecall: Number((1 - risk).toFixed(2))} : {maxError: risk}
    return {...limit, positive: goal.value === 'all' ? '' : positive.value, confidence, size: size.valueAsNumber}
  }
  const revise = event => {
    // Even a sample with no error proves nothing below `least`. Five times that accepts most of what can be.
    const risk = Number(form.elements.risk.value), least = Math.ceil(Math.log(1 - confidence) / Math.log(1 - risk))
    const share = goal.value === 'all' ? 1 : desk.classes.find(({name}) => name === positive.value).share
    const needed = Math.ceil(least / Math.max(share, 1 / unlabelled))
    if (event?.target !== size) {
      const ample = goal.value === 'all' ? 15 / risk : 2 * needed
      size.value = Math.min(10 * Math.ceil(ample / 10), size.max)
    }
    size.min = Math.min(least, size.max)
    positive.hidden = goal.value === 'all'
    legend.textContent = goal.value === 'recall' ? 'Miss at most' : 'At most'
    advice.textContent = `With fewer than ${share < 1 ? 'about ' : ''}${count(needed)}, nothing can be promised. ` +
      'A larger sample lets more be accepted.'
    summary.replaceChildren(h('span', `With ${exactPercent(confidence)} confidence, `,
      claim(terms(), 'the accepted predictions'), '.'))
  }
  form.oninput = revise
  form.onsubmit = event => {
    event.preventDefault()
    change('promise', terms(), () => answered.length = postponed.length = 0)
  }
  revise()
  return form
}

function complete(promise) {
  return empty(`All ${count(promise.size)} are labelled`,
    h('p', 'Once you have seen the result, these answers cannot be changed.'),
    h('.entry',
      h('button.primary', {onclick: () => change('reveal', {})}, 'Show the result', h('kbd', 'Enter')),
      answered.length > 0 && h('button', {onclick: undo}, h('kbd', '←'), 'Undo')))
}

async function download() {
  try {
    const href = await getAddress('download')
    h('a', {href, download: 'predictions.csv'}).click()
    setTimeout(URL.revokeObjectURL, 60_000, href)
  } catch (error) {
    update({refusal: error.message})
  }
}

function outcome(promise) {
  const {guarantee, command} = promise.result, {accepted, total: pool} = guarantee
  const notes = [guarantee.advice, ...guarantee.notes ?? []].filter(Boolean)
  const rest = counted(pool - accepted, app.model.noun)
  const headline = accepted > 0 ? [
    h('h1', `Accept ${count(accepted)} of ${counted(pool, 'predictions')}`),
    h('p.claim', h('span', `With ${exactPercent(promise.confidence)} confidence, `,
      claim(promise, promise.minRecall ? 'they' : 'them'), '.')),
  ] : [
    h('h1', 'Nothing can be accepted yet'),
    h('p.claim.warning', h('span', 'This check sample does not show that ',
      claim(promise, 'the surest predictions'), '.')),
  ]
  return h('.card.outcome', headline, meter(accepted / pool),
    h('.ends', h('b', `${percent(accepted / pool)} accepted`),
      accepted < pool && h('span.muted', promise.positive ? `${rest} are not` : `${rest} still need a person`)),
    h('.entry', h(accepted > 0 ? 'button.primary' : 'button', {onclick: download}, 'Download the labels',
      h('kbd', 'd')), h('span.muted', 'CSV, with the column ', h('code', 'accepted'))),
    notes.map(note => h('p.note', sentence(note))),
    accepted > 0 && [h('h2', `The ${count(promise.size)} in the check sample, by your label`), h('table',
      h('tr', ['Class', 'Accepted', 'Of those, wrong'].map(name => h('th', name))),
      guarantee.classes.toSorted((a, b) => byName(a.class, b.class)).map(row =>
        h('tr', h('td', chip(row.class)), h('td', count(row.accepted)),
          h(2 * row.wrong > row.accepted ? 'td.alarming' : 'td', count(row.wrong)))))],
    h('h2', 'The same from the command line'), commandLine(command))
}

// ending offers to go back to labelling, on a second press.
function ending(promise) {
  const button = h('button', {
    onblur: () => button.textContent = offer,
    onclick: () => button.textContent === offer ? button.textContent = 'Press again to end it' :
      change('reopen', {}, () => location.hash = 'label'),
  })
  const offer = button.textContent = promise.revealed ? 'End this promise, and label more' : 'End this check'
  return [button, h('p.muted', 'Its answers then join your labels. A new promise needs a new sample, ',
    `and each one that you try has its own ${exactPercent(1 - promise.confidence)} risk of being wrong.`)]
}

// step returns the number of the step that the user is at, the facts that it shows, and a function that draws them.
function step({desk}) {
  const promise = desk?.promise
  if (!desk) return [0, 'no desk', withoutDesk]
  if (promise?.problem) {
    return [promise.revealed ? 2 : 1, promise.problem, () => empty('There is no promise', problem(promise.problem))]
  }
  if (promise?.result) return [2, promise.result, () => outcome(promise)]
  if (promise?.revealed) return [2, 'judging', () => h('.card.empty', waiting('Judging the predictions…'))]
  if (promise?.waiting.length === 0) return [1, 'complete', () => complete(promise)]
  if (promise) return [1, 'checking', () => null]
  if (desk.labelled === app.model.count) {
    return [0, 'all', () => empty('Everything has a label', h('p', 'So there is no prediction to judge.'))]
  }
  if (desk.predicts) return [0, [desk.labelled, desk.classes.map(({name}) => name)], () => choice(desk)]
  if (desk.busy) return [0, 'fitting', () => h('.card.empty', waiting('Fitting the classifier…'))]
  return [0, 'too few', () => empty('First, teach it',
    h('p', 'A promise is about a classifier, which needs a few labels of at least two classes.'),
    h('a.button.primary', {href: '#label'}, 'Go to Label'))]
}

function drawStage({promise, classes}) {
  const thing = upNext(promise)
  paint($('.subject', stage), [thing, promise.answered], () => [
    subject(thing, h('span.remark', `${count(promise.answered)} of ${count(promise.size)} checked`)),
    meter(promise.answered / promise.size),
  ])
  pad.draw(classes, null, [
    {key: 'ArrowLeft', sign: '←', name: 'Undo', run: answered.length > 0 && undo},
    {key: 'ArrowRight', sign: '→', name: 'Later', run: promise.waiting.length > 1 && postpone},
  ])
}

export function draw() {
  const [number, facts, content] = step(app), promise = app.desk?.promise
  screen.querySelectorAll('.steps li').forEach((item, i) => item.ariaCurrent = i === number ? 'step' : null)
  if (paint($('.step', screen), facts, content)) enter()
  stage.hidden = facts !== 'checking'
  if (!stage.hidden) drawStage(app.desk)
  paint($('.after', screen), [stage.hidden, promise?.revealed], () => promise && [
    !stage.hidden && h('p.muted', 'Predictions are hidden, so that they cannot sway you. Every one of these needs an ',
      'answer: if you cannot tell, make a class such as “unclear”, which counts as an error.'),
    h('.ending', ending(promise)),
  ])
}

// enter puts the focus where Enter does what the step is for.
export function enter() {
  $('.step :checked[name=risk], .step .primary', screen)?.focus({preventScroll: true})
}

export function press(key) {
  const promise = app.desk?.promise
  if (!stage.hidden) return pad.press(key)
  if (key === 'd' && promise?.result) download()
  else if (key === 'ArrowLeft' && promise && !promise.revealed && answered.length > 0) undo()
  else return false
  return true
}
