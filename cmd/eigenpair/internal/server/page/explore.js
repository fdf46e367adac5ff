// The screen Explore: the map, with a panel for its clusters, a search's results or one thing's card.

import {app, get, latest} from './api.js'
import {byName, colourAt, colourOf, dot} from './classes.js'
import {$, count, counted, fill, h, problem, progress, waiting} from './dom.js'
import {labelThis} from './label.js'
import {ThingMap} from './map.js'
import {body, list, nameOf, picture, relatives, row, title, verdict} from './things.js'

const screen = $('#explore')
const panel = $('.panel', screen), search = $('input', screen), cover = $('.cover', screen)
const legend = $('.legend', screen), tip = $('.tip', screen), ring = $('.ring', screen)
const mostInLegend = 12

export const map = new ThingMap($('canvas', screen), {onPick: pick, onHover: hover, describe})

const forMap = latest(), forColours = latest(), forPanel = latest(), forTip = latest()
const drawn = {} // what the map, its colours and the panel were last asked to show
let chosenColours // by the user
let hovered = -1

function open(thing) {
  location.hash = thing ? `explore?${new URLSearchParams({id: thing.id, on: thing.side})}` : 'explore'
}

async function pick(at) {
  search.value = ''
  open(at >= 0 && await get('thing', {at}))
  draw()
}

async function describe(points) {
  const {things} = await get('points', points.map(at => ['at', at]))
  return things.map(thing => ({at: thing.at, text: nameOf(thing), image: picture(thing)}))
}

function hover(at) {
  if (at === hovered) return
  hovered = at
  tip.hidden = true
  ring.hidden = at < 0
  forTip(async signal => {
    if (at < 0) return
    const [x, y] = map.screenOf(at)
    ring.style.translate = `${x}px ${y}px`
    const thing = await get('thing', {at}, {signal})
    fill(tip, picture(thing), h('span.line', {dir: 'auto'}, nameOf(thing)), verdict(thing))
    tip.hidden = false
    const top = y + 16 + tip.offsetHeight > map.height ? y - 16 - tip.offsetHeight : y + 16
    tip.style.translate = `${Math.max(4, Math.min(x + 12, map.width - tip.offsetWidth - 4))}px ${top}px`
  })
}

function drawMap() {
  const task = `Laying out ${counted(app.model.count, app.model.noun)}…`
  const onProgress = job => fill(cover, h('', progress(task, job)))
  map.place(null)
  onProgress()
  forMap(async signal => {
    map.place(await get('map', {}, {signal, onProgress}))
    fill(cover)
  }, message => fill(cover, h('', h('h1', 'There is no map'), problem(message))))
}

function drawColours(by) {
  const onProgress = () => fill(legend, waiting('Finding clusters…'))
  forColours(async signal => {
    const {of, groups} = await get('colours', {by}, {signal, onProgress})
    groups.forEach((group, i) => group.colour = by === 'cluster' ? colourAt(i) : colourOf(group.name))
    showColours({by, of, groups, only: -1})
  }, message => {
    map.colour(null)
    fill(legend, cover.querySelector('.problem') ? null : problem(message))
  })
}

// showColours draws the legend too. A click on a group singles it out.
function showColours(colouring) {
  const {by, groups, only} = colouring
  const entry = (group, i) => h('button.chip', {
    ariaPressed: String(i === only),
    onclick: () => {
      showColours({...colouring, only: i === only ? -1 : i})
      legend.children[shown.indexOf(i)].focus()
    },
  }, dot(group.colour), h('bdi', group.name), h('small', count(group.size)))
  // The panel lists the clusters, so the legend names one only while it is singled out.
  const shown = [...groups.keys()].filter(i => i === only || (by !== 'cluster' && i < mostInLegend))
  shown.sort((a, b) => byName(groups[a].name, groups[b].name))
  const more = by !== 'cluster' && groups.length - shown.length
  map.colour(colouring)
  fill(legend, shown.map(i => entry(groups[i], i)), more > 0 && h('span.chip.guess', `${more} more`))
}

async function showClusters(signal) {
  const heading = h('h1', counted(app.model.count, app.model.noun))
  const advice = h('p.muted', 'Near dots are alike. Click one to see it.')
  const onProgress = job => fill(panel, heading, advice, progress('Finding clusters…', job))
  map.mark(-1)
  onProgress()
  const {of, groups} = await get('colours', {by: 'cluster'}, {signal, onProgress})
  groups.forEach((group, i) => group.colour = colourAt(i))
  const singleOut = i => {
    const isAlready = map.colouring?.by === 'cluster' && map.colouring.only === i
    chosenColours = 'cluster'
    drawn.colours = colourKey('cluster')
    forColours(() => showColours({by: 'cluster', of, groups, only: isAlready ? -1 : i}))
    draw()
  }
  fill(panel, heading, advice, h('h2', counted(groups.length, 'clusters')), groups.map((group, i) =>
    h('section.cluster',
      h('button.row', {onclick: () => singleOut(i)},
        dot(group.colour), h('b.words.line', {dir: 'auto'}, group.name), h('span.score', count(group.size))),
      list(group.examples ?? [], open))))
}

async function showResults(text, signal) {
  const {things, total} = await get('search', {q: text}, {signal})
  const choose = thing => {
    search.value = ''
    open(thing)
    draw()
  }
  map.mark(-1, things.map(thing => thing.at).filter(at => at >= 0))
  if (total === 0) {
    const hint = app.model.captions || app.model.pictures ? 'Nothing has all of those words.' :
      ['Only ids are searched. To search text too, start the server with ', h('code', '--data FILE'), '.']
    return fill(panel, h('h1', 'Nothing found'), h('p.muted', hint))
  }
  fill(panel, h('h2', total > things.length ? `The first ${things.length} of ${count(total)}` : `${total} found`),
    h('.rows', things.map(thing => row(thing, choose, {detail: thing.side !== app.model.side && title(thing)}))))
}

async function showCard(query, signal) {
  const thing = await get('thing', query, {signal})
  const near = h('section'), recommended = h('section')
  const canLabel = thing.at >= 0 && app.desk && !app.desk.promise
  fill(panel,
    h('header', h('h1', title(thing)), h('button.quiet', {ariaLabel: 'Close', onclick: () => open(null)}, '✕')),
    body(thing),
    h('.chips', verdict(thing),
      thing.cluster && h('span.chip.guess', {title: 'Cluster'}, h('small', 'in'), h('bdi', thing.cluster)),
      canLabel && h('button.link', {onclick: () => labelThis(thing)}, thing.label ? 'Change its label' : 'Label it')),
    recommended, near)
  panel.scrollTop = 0
  map.mark(thing.at)
  const onMap = things => things.map(other => other.at).filter(at => at >= 0)
  const markIf = wanted => things => wanted && !signal.aborted && map.mark(thing.at, onMap(things))
  relatives(near, 'Most alike', 'neighbors', thing, signal, things => list(things, open)).then(markIf(thing.at >= 0))
  if (!app.model.recommends) return
  const heading = thing.side === 'groups' ? 'Recommended' : app.model.otherNoun ? 'Goes with' : 'Likely missing links'
  relatives(recommended, heading, 'recommendations', thing, signal, things => h('.rows', things.map(item =>
    row(item, open, {detail: item.because?.length > 0 && ['because of ', h('bdi', item.because.join('; '))]}))))
    .then(markIf(thing.at < 0))
}

const colourKey = by => [by, app.model.version, by !== 'cluster' && app.desk.version].join()

export function draw() {
  const {model, desk} = app
  const allowed = {cluster: true, prediction: desk?.predicts, label: desk?.labelled > 0}
  const by = [chosenColours, 'prediction', 'cluster'].find(by => allowed[by])
  for (const button of screen.querySelectorAll('.colour-by button')) {
    button.disabled = !allowed[button.value]
    button.ariaPressed = String(button.value === by)
    button.title = !button.disabled ? '' :
      desk?.promise ? 'Hidden until the check sample is labelled' : 'This needs labels'
  }
  screen.classList.toggle('by-cluster', by === 'cluster')
  search.placeholder = model.captions ? 'Search by id or text' : 'Search by id'
  const ifChanged = (part, key, redraw) => {
    if (drawn[part] === key) return
    drawn[part] = key
    redraw()
  }
  ifChanged('map', model.version, drawMap)
  ifChanged('colours', colourKey(by), () => drawColours(by))
  const text = search.value.trim(), query = new URLSearchParams(location.hash.split('?')[1])
  const showsLabels = text || query.has('id')
  ifChanged('panel', [model.version, showsLabels && desk?.version, text, query].join(), () => forPanel(
    signal => text ? showResults(text, signal) : query.has('id') ? showCard(query, signal) : showClusters(signal),
    message => fill(panel, problem(message))))
}

export function press(key) {
  if (key === '/') search.select()
  else if (key === 'Escape') open(null)
  else return false
  return true
}

search.addEventListener('input', draw)
search.form.addEventListener('submit', event => {
  event.preventDefault()
  $('.row', panel)?.click()
})
$('aside', screen).addEventListener('keydown', event => {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key]
  if (!step) return
  const stops = [search, ...panel.querySelectorAll('.row, .tile')]
  stops[stops.indexOf(document.activeElement) + step]?.focus()
  event.preventDefault()
})
$('.colour-by', screen).addEventListener('click', ({target}) => {
  chosenColours = target.value ?? chosenColours
  draw()
})
$('.zoom', screen).addEventListener('click', ({target}) => target.value && map.zoomBy(Number(target.value)))
