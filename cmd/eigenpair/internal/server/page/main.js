// Starts the page: the bar at its top, the choice of a screen, and the keyboard.

import {app, pollForever, refresh, update} from './api.js'
import {learn} from './classes.js'
import {$, counted, h, paint, sentence} from './dom.js'
import * as explore from './explore.js'
import * as label from './label.js'
import * as promise from './promise.js'

const screens = {explore, label, promise}
const names = Object.keys(screens)

let dismissed // the news of lost labels, once it has been clicked away

const screenName = () => names.find(name => location.hash.split('?')[0] === `#${name}`) ?? 'explore'

function alertText() {
  if (app.locked) return ''
  if (app.offline) {
    const label = app.saving ? ' Your last key press is not saved yet, and will be once it is back.' : ''
    return `The server does not answer. Trying again…${label}`
  }
  if (app.refusal) return `Not done: ${app.refusal}.`
  if (app.fault) return sentence(app.fault)
  if (app.desk?.loss && app.desk.loss !== dismissed) return sentence(app.desk.loss)
  return app.model?.stale ? 'The model file has changed, and cannot be loaded. This is the earlier model.' : ''
}

function drawBar(shown) {
  const {model, desk} = app
  for (const link of document.querySelectorAll('nav a')) link.ariaCurrent = link.hash === `#${shown}` ? 'page' : null
  $('#alert').hidden = !alertText()
  paint($('#alert'), alertText(), alertText)
  if (!model) return
  document.title = `${model.name} · eigenpair`
  paint($('#about'), model, () => [h('bdi', model.name), ` · ${counted(model.count, model.noun)}`])
  $('#saved').className = app.saving ? 'saving' : ''
  if (!desk) return
  const saved = desk.labelled + (desk.promise?.answered ?? 0)
  const status = app.saving && app.offline ? 'Not saved' : `${counted(saved, 'labels')} saved`
  paint($('#saved'), [status, !desk.promise], () => [
    status, !desk.promise && h('span.muted', ' in ', h('bdi', desk.file)),
  ])
}

function draw() {
  const shown = app.locked ? 'sign-in' : app.model && screenName()
  learn(app.desk?.classes.map(({name}) => name) ?? [])
  drawBar(shown)
  for (const screen of document.querySelectorAll('main')) {
    const wasHidden = screen.hidden
    screen.hidden = screen.id !== shown
    if (screen.hidden) continue
    screens[shown]?.draw()
    if (!wasHidden) continue
    document.activeElement.blur() // or Enter would follow the link that led here
    if (app.locked) $('input', screen).focus()
    else screens[shown].enter?.()
  }
}

function press(event) {
  const {key, target} = event
  const isTyping = target.matches('input:not([type=radio], [type=number]), select')
  const isPressing = ['Enter', ' '].includes(key) && target.matches('button, a, input')
  const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !['[', ']'].includes(key) // as with AltGr
  if (!app.model || app.locked || isTyping || isPressing || hasModifier || event.metaKey || event.isComposing) return
  if (event.repeat) return // a key that is held down would label things unseen
  const step = {'[': names.length - 1, ']': 1}[key]
  if (step) location.hash = names[(names.indexOf(screenName()) + step) % names.length]
  if (step || screens[screenName()].press(key)) event.preventDefault()
}

$('#sign-in form').addEventListener('submit', async event => {
  event.preventDefault()
  sessionStorage.setItem('token', event.target.elements.token.value.trim())
  await refresh()
  $('#sign-in .problem').hidden = !app.locked
})
$('#alert').addEventListener('click', () => {
  dismissed = app.desk?.loss
  update({refusal: ''})
})
// A click leaves no button in focus, so that Enter goes on meaning "new class".
addEventListener('click', event => event.detail > 0 && event.target.closest('#label button, .pad button')?.blur())
addEventListener('keydown', press)
addEventListener('hashchange', () => update({refusal: ''}))
addEventListener('beforeunload', event => app.saving && app.offline && event.preventDefault())
app.addEventListener('change', draw)
pollForever()
