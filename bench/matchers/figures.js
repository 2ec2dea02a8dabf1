export const figure = (number) => Number(number.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 3 })
export const percent = (share) => (share * 100).toFixed(1)
export const meanOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length

export const LIST_TITLES = {
  cities: 'cities',
  citiesByCountry: 'cities',
  hundredThousand: 'packages',
  million: 'packages',
  ids: 'ids',
  urls: 'URLs with one prefix',
  runs: 'runs of one letter',
  tree: 'files',
}
