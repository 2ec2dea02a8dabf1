// The limit on the work of one validation, which keeps its time proportional to the size of the value.
import { writeJson } from '../../protocol/json.ts'

const STEPS_FOR_ANY_VALUE = 5_000_000

/** Thrown when a validation cannot reach a verdict. Its message completes "The value cannot be checked: …". */
export class Undecidable extends Error {}

/** Counts steps of work, each about as long as checking one keyword. */
export class Budget {
  spent = 0
  #limit = STEPS_FOR_ANY_VALUE
  readonly #value: unknown
  readonly #stepsPerCharacter: number

  constructor(value: unknown, stepsPerCharacter: number) {
    this.#value = value
    this.#stepsPerCharacter = stepsPerCharacter
  }

  spend(steps: number): void {
    this.spent += steps
    if (this.spent <= this.#limit) return
    // Few validations come this far, so the value is measured only now.
    if (this.#limit === STEPS_FOR_ANY_VALUE) this.#limit += writeJson(this.#value).length * this.#stepsPerCharacter
    if (this.spent > this.#limit) throw new Undecidable('its schema needs too many steps for a value of this size')
  }
}
