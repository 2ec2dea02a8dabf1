export const PEERS = ['official', 'tmcp', 'mcp-lite', 'fastmcp', 'mcp-use']

export const isPeer = (name) => PEERS.includes(name)

const percent = (share) => `${Math.round(share * 100)}%`

/**
 * Judges Pipit's cell in a row against the row's target. `suffix` picks the door: '' or ' fetch'.
 * With a cell missing, `holds` is false: nothing was shown.
 */
export function judge(cells, target, lowerIsBetter, suffix = '') {
  const ratio = (a, b) => (lowerIsBetter ? b?.value / a?.value : a?.value / b?.value)
  const ours = cells[`pipit${suffix}`]
  const floor = cells[`floor${suffix}`]
  const [peer] = PEERS.filter((name) => cells[name]?.value).sort((a, b) => ratio(cells[b], cells[a]) - 1)
  const counted = (cell) => (target.aboveFloor ? { value: cell?.value - floor?.value } : cell)
  const times = ratio(counted(ours), counted(cells[peer]))
  const ofFloor = ratio(ours, floor)

  // No library can be twice as fast as a peer that is within half of the floor. A floor that waited for load is credited
  // with its idle time, so that a slow load never lowers the target.
  const isOutOfReach = !lowerIsBetter && times < 2 && ratio(floor, cells[peer]) / Math.min(floor?.busy, 1) < 2
  const goals = isOutOfReach
    ? [[`90% of floor (it is under 2× ${peer})`, ofFloor >= 0.9]]
    : [[`${target.times}× peer${target.aboveFloor ? ', above the floor' : ''}`, times >= target.times]]
  if (target.orWithin) {
    goals[0] = [
      `${goals[0][0]} or floor + ${target.orWithin}`,
      goals[0][1] || ours?.value - floor?.value <= target.orWithin,
    ]
  }
  if (target.ofFloor && !isOutOfReach) goals.push([`${percent(target.ofFloor)} of floor`, ofFloor >= target.ofFloor])
  if (target.ofOpen && !suffix) {
    const share = ratio(ours, cells['pipit open'])
    goals.push([`${percent(target.ofOpen)} of no auth (has ${percent(share)})`, share >= target.ofOpen])
  }
  const isComplete = !Object.entries(cells).some(([name, cell]) => isPeer(name) && cell.error)
  const holds = isComplete && goals.every(([, met]) => met)
  const ofBaseline = ratio(ours, cells[`baseline${suffix}`])
  return { peer, times, ofFloor, ofBaseline, target: goals.map(([text]) => text).join(', '), holds }
}
