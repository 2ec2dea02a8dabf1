/** An SVG map with a dot for each town, in their order. Their outline is the country's. */
export function drawMap(towns) {
  const [biggest] = towns
  const squeeze = Math.cos((biggest.latitude * Math.PI) / 180)
  const dots = towns.map(({ latitude, longitude, population }) => ({
    // Measured from the biggest town, so that the date line cuts no country in two.
    x: (((longitude - biggest.longitude + 540) % 360) - 180) * squeeze,
    y: -latitude,
    radius: 1 + Math.sqrt(population) / 200,
  }))
  const [xs, ys] = [dots.map(({ x }) => x), dots.map(({ y }) => y)]
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)]
  const scale = Math.min(560 / (right - left), 360 / (bottom - top), 1000)
  const circles = dots.map(({ x, y, radius }) => {
    const [cx, cy] = [320 + (x - (left + right) / 2) * scale, 220 + (y - (top + bottom) / 2) * scale]
    return `<circle cx="${cx.toFixed(1)}" cy="${cy.toFixed(1)}" r="${radius.toFixed(1)}"/>`
  })
  return Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="640" height="440" viewBox="0 0 640 440">
    <rect width="640" height="440" fill="#101b2d"/><g fill="#ffcf70" fill-opacity="0.55">${circles.join('')}</g></svg>`)
}
