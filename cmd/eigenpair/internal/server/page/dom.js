// Elements and wording. Strings only ever become text nodes, so users' text cannot become markup.

export const $ = (selector, within = document) => within.querySelector(selector)

const present = children => children.flat(Infinity).filter(child => child || child === 0)

// h('button.primary', {onclick}, 'Go') makes an element. The properties may be left out, and so are empty children.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.')
  const element = document.createElement(tag || 'div')
  element.classList.add(...classes)
  if (children[0]?.constructor === Object) {
    const {style = {}, ...properties} = children.shift()
    Object.assign(element, properties)
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value)
  }
  element.append(...present(children))
  return element
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...present(children))
  return element
}

export function fill(host, ...children) {
  host.replaceChildren(...present(children))
}

const painted = new WeakMap()

// paint fills a host, unless it already shows these facts. So polling moves neither the focus nor a selection.
export function paint(host, facts, draw) {
  const key = JSON.stringify(facts)
  if (painted.has(host) && painted.get(host) === key) return false
  painted.set(host, key)
  fill(host, draw())
  return true
}

export const count = n => n.toLocaleString('en')
export const counted = (n, plural) => `${count(n)} ${n === 1 ? singular(plural) : plural}`
export const singular = plural => plural.replace(/(?<=ss)es$|s$/, '')
export const sentence = text => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.')

// percent never rounds up to 100%.
export const percent = share => `${share < 1 ? Math.min(99, Math.round(100 * share)) : 100}%`

// exactPercent is for a figure that the user chose.
export const exactPercent = share => `${Number((100 * share).toPrecision(6))}%`

export const problem = message => h('p.problem', sentence(message))
export const waiting = message => h('p.waiting', h('span.spinner'), message)
export const empty = (title, ...children) => h('.card.empty', h('h1', title), children)
export const commandLine = line => h('pre', line.split(/(--[\w-]+)/).map((part, i) => i % 2 ? h('span', part) : part))
export const meter = share => h('.meter', h('i', {style: {width: `${100 * share}%`}}))

// progress describes a job that the server has under way.
export function progress(title, {task, done, total} = {}) {
  return [waiting(title), total > 0 && [meter(done / total), h('p.muted', task)]]
}
