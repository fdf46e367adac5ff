// The chart of accuracy against the number of labels.

import {count, h, percent, svg} from './dom.js'

const width = 320, height = 150, left = 38, right = 10, top = 8, bottom = 22

// roundStep returns 1, 2 or 5 times a power of ten, of which at most four span the range.
function roundStep(range) {
  const power = 10 ** Math.floor(Math.log10(Math.max(range, 4) / 4))
  return [1, 2, 5, 10].map(factor => factor * power).find(step => 4 * step >= range)
}

// curve takes points with labels, and the series to draw: each a key of the points, and a name.
export function curve(points, series) {
  const values = series.flatMap(({key}) => points.map(point => point[key])).filter(value => value !== null)
  const floor = [0.8, 0.6, 0].find(floor => Math.min(...values) >= floor)
  const step = roundStep(points.at(-1).labels), most = step * Math.ceil(points.at(-1).labels / step)
  const x = labels => left + labels / most * (width - left - right)
  const y = value => top + (1 - value) / (1 - floor) * (height - top - bottom)
  const levels = [0, 1, 2, 3, 4].map(i => floor + i * (1 - floor) / 4)
  const ticks = Array.from({length: most / step + 1}, (_, i) => i * step)
  const line = ({key}) => {
    const known = points.filter(point => point[key] !== null), last = known.at(-1)
    return last && svg('g', {class: key},
      svg('polyline', {points: known.map(point => `${x(point.labels)},${y(point[key])}`).join(' ')}),
      svg('circle', {cx: x(last.labels), cy: y(last[key]), r: 3.5}))
  }
  return h('figure.curve',
    svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'Accuracy against the number of labels'},
      levels.map(level => [
        svg('line', {x1: left, x2: width - right, y1: y(level), y2: y(level)}),
        svg('text', {x: left - 6, y: y(level) + 4, 'text-anchor': 'end'}, percent(level)),
      ]),
      ticks.map(tick => svg('text', {x: x(tick), y: height - 5, 'text-anchor': tick < most ? 'middle' : 'end'},
        tick < most ? count(tick) : `${count(tick)} labels`)),
      series.toReversed().map(line)),
    h('figcaption', series.map(({key, name}) => points.at(-1)[key] !== null &&
      h(`p.${key}`, h('i'), h('span', name), h('b', percent(points.at(-1)[key]))))))
}
