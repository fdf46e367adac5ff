// The pad under a thing that is being labelled: a key for each class, a box for a new one, skip and undo.

import {app} from './api.js'
import {byName, classOfKey, colourOf, keyOf} from './classes.js'
import {count, counted, h, paint, percent, singular} from './dom.js'
import {body, title} from './things.js'

const mostButtons = 36 // further classes are typed

// subject shows the thing to be labelled, under a heading with a remark.
export function subject(thing, remark) {
  const hint = ['Start the server with ', h('code', '--data FILE'), ` to see each ${singular(app.model.noun)} here.`]
  return [
    h('header', h('h1', title(thing)), remark),
    h('.content', {tabIndex: -1},
      body(thing) ?? h('', h('p.text', {dir: 'auto'}, thing.id), !app.model.captions && h('p.muted', hint))),
  ]
}

export class Pad {
  #buttons = h('.keys')
  #names = h('datalist')
  #box = h('input', {maxLength: 100, ariaLabel: 'Class', autocomplete: 'off', spellcheck: false})
  #actions = h('.actions')
  #shown = {}

  constructor(stage, onAnswer) {
    this.onAnswer = onAnswer
    this.#names.id = `${stage.closest('main').id}-classes`
    this.#box.setAttribute('list', this.#names.id)
    this.#box.addEventListener('keydown', event => event.key === 'Escape' && this.#box.blur())
    const form = h('form.entry', {onsubmit: event => this.#submit(event)}, this.#box, h('kbd', 'Enter'))
    this.element = h('.pad', this.#buttons, h('.tools', form, this.#names, this.#actions))
    stage.append(this.element)
  }

  // draw takes the classes, a thing if its label and prediction may be shown, and {key, sign, name, run} of each
  // action. One without run is disabled.
  draw(classes, thing, actions) {
    this.#shown = {names: classes.map(({name}) => name), actions}
    const withKeys = classes.filter(({name}) => keyOf(name)).slice(0, mostButtons)
    const guess = thing && (thing.suggested ?? (!thing.label && thing.prediction))
    paint(this.#buttons, [withKeys, guess, thing?.confidence, thing?.label], () =>
      withKeys.sort((a, b) => byName(a.name, b.name)).map(({name, size}) => h('button', {
        className: ['key', name === guess && 'likely', name.length > 8 && 'long'].filter(Boolean).join(' '),
        ariaPressed: String(name === thing?.label),
        style: {'--colour': colourOf(name)},
        onclick: () => this.onAnswer(name),
      }, h('kbd', keyOf(name)),
      name === keyOf(name) ? h('small', counted(size, 'labels')) : [h('bdi', name), h('small', count(size))],
      name === guess && h('em', thing.suggested ? 'likelier' : percent(thing.confidence)))))
    paint(this.#names, this.#shown.names, () => this.#shown.names.map(value => h('option', {value})))
    paint(this.#actions, actions.map(({name, run}) => [name, !run]), () => actions.map(({sign, name, run}, i) =>
      h('button', {disabled: !run, onclick: () => this.#shown.actions[i].run()}, h('kbd', sign), name)))
    this.#box.placeholder = classes.length === 0 ? 'Name its class' :
      classes.length > withKeys.length ? 'Another class' : 'New class'
  }

  // press reports whether the key is one of the pad's.
  press(key) {
    const {names = [], actions = []} = this.#shown
    const action = actions.find(action => action.key === key), name = classOfKey(key.toLowerCase())
    if (action) action.run?.()
    else if (names.includes(name)) this.onAnswer(name)
    else if (key === 'Enter') this.#box.focus()
    else {
      if (names.length === 0 && key.length === 1) this.#box.focus() // which then gets the character
      return false
    }
    return true
  }

  // A name that differs from a class only in case is that class.
  async #submit(event) {
    event.preventDefault()
    const typed = this.#box.value.trim().normalize(), {names} = this.#shown
    const isLike = name => name.toLowerCase() === typed.toLowerCase()
    if (typed && !await this.onAnswer(names.includes(typed) ? typed : names.find(isLike) ?? typed)) return
    this.#box.value = ''
    this.#box.blur()
  }
}
