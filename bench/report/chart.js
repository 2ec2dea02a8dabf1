import { figure } from './markdown.js'
import { PEERS } from './targets.js'

const WIDTH = 720
const LABELS = 140
const LONGEST = 510
const BAR = 16
const NAMES = { pipit: 'Pipit, serve', 'pipit fetch': 'Pipit, fetchHandler' }
const STYLE = `text { font: 12px system-ui, sans-serif; fill: #1f2328 } .row { font-weight: 600 }
  rect { fill: #8c959f } .pipit { fill: #bc4c00 } .floor { fill: #d0d7de } .page { fill: #fff }`

/** The headline rows of a run, as an SVG bar chart on one scale. */
export function chart({ node, sections }) {
  const rows = sections.filter(({ name }) => name.startsWith('headline')).flatMap((section) => section.rows)
  if (rows.length === 0) throw new Error('The chart shows the headline rows, and this run has none.')
  const barsOf = ({ cells }) => ['floor', 'pipit', 'pipit fetch', ...PEERS].filter((name) => cells[name]?.value)
  const most = Math.max(...rows.flatMap((row) => barsOf(row).map((name) => row.cells[name].value)))
  const title = `HTTP requests per second on one core, Node ${node}`

  const shapes = [`<text class="row" x="12" y="22">${title}</text>`]
  let y = 28
  for (const row of rows) {
    shapes.push(`<text class="row" x="12" y="${y + 22}">${row.name}</text>`)
    y += 28
    for (const name of barsOf(row)) {
      const { value } = row.cells[name]
      const length = Math.round((value / most) * LONGEST)
      shapes.push(
        `<text x="${LABELS - 8}" y="${y + 11}" text-anchor="end">${NAMES[name] ?? name}</text>`,
        `<rect class="${name}" x="${LABELS}" y="${y}" width="${length}" height="${BAR - 3}" rx="2"/>`,
        `<text x="${LABELS + length + 6}" y="${y + 11}">${figure(value)}</text>`,
      )
      y += BAR
    }
  }
  const size = `width="${WIDTH}" height="${y + 12}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${y + 12}" role="img">
<title>${title}</title>
<style>${STYLE}</style>
<rect class="page" ${size}/>
${shapes.join('\n')}
</svg>
`
}
